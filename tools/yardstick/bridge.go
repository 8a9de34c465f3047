package main

// The peer stack's glue: fixes from Mosquitto, checked, indexed in Redis and published to the order's topic.

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"net"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
	"github.com/redis/go-redis/v9"
)

type position struct {
	Type    string  `json:"type"`
	TS      int64   `json:"ts"`
	Lat     float64 `json:"lat"`
	Lon     float64 `json:"lon"`
	Acc     float64 `json:"acc,omitempty"`
	Speed   float64 `json:"speed,omitempty"`
	Bearing float64 `json:"bearing,omitempty"`
}

// follows reports whether p is valid, newer than last, and reachable from it at 50 m/s.
func (p position) follows(last position) bool {
	metres := metresPerDegree * math.Hypot(p.Lat-last.Lat, (p.Lon-last.Lon)*math.Cos(p.Lat*math.Pi/180))
	return math.Abs(p.Lat) <= 85 && math.Abs(p.Lon) <= 180 && p.TS > last.TS && metres <= 50*float64(p.TS-last.TS)/1000
}

// bufferedConn spares paho its several reads per packet.
type bufferedConn struct {
	net.Conn
	r *bufio.Reader
}

func (c bufferedConn) Read(b []byte) (int, error) { return c.r.Read(b) }

func bridgeCmd(ctx context.Context, args []string) error {
	fs := flag.NewFlagSet("bridge", flag.ExitOnError)
	mqttPort, redisPort := fs.Int("port", 0, "Mosquitto's port on 127.0.0.1"), fs.Int("redis", 0, "Redis's port on 127.0.0.1")
	// Mosquitto reads one packet per connection per turn of its loop, so a single publisher starves behind the riders.
	lanes := fs.Uint("publishers", 64, "connections to publish on; a rider keeps to one")
	_ = fs.Parse(args)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	type track struct {
		last  position
		topic string
		out   *paho.Client
	}
	var publishers []*paho.Client
	tracks, moved := map[string]*track{}, make(chan *redis.GeoLocation, 1<<16)
	onFix := func(in paho.PublishReceived) (bool, error) { // paho calls this from one goroutine
		id := strings.TrimSuffix(strings.TrimPrefix(in.Packet.Topic, "riders/"), "/fix")
		t := tracks[id]
		if t == nil {
			t = &track{topic: "orders/o" + strings.TrimPrefix(id, "r"), out: publishers[len(tracks)%len(publishers)]}
			tracks[id] = t
		}
		var p position
		if json.Unmarshal(in.Packet.Payload, &p) != nil || !p.follows(t.last) {
			return true, nil //nolint:nilerr // a bad fix is dropped
		}
		p.Type = "position"
		t.last = p
		moved <- &redis.GeoLocation{Name: id, Latitude: p.Lat, Longitude: p.Lon}
		payload, _ := json.Marshal(p)
		_, err := t.out.Publish(ctx, &paho.Publish{Topic: t.topic, Payload: payload})
		return true, err
	}
	dial := func(id string, handlers ...func(paho.PublishReceived) (bool, error)) (*paho.Client, error) {
		conn, err := net.DialTimeout("tcp", loopback(*mqttPort), 5*time.Second)
		if err != nil {
			return nil, err
		}
		if handlers != nil {
			conn = packets.NewThreadSafeConn(bufferedConn{conn, bufio.NewReaderSize(conn, 1<<16)})
		}
		c := paho.NewClient(paho.ClientConfig{Conn: conn, OnPublishReceived: handlers, OnClientError: fail})
		_, err = c.Connect(ctx, &paho.Connect{ClientID: id, CleanStart: true, KeepAlive: uint16(lifetime.Seconds())})
		return c, err
	}
	for i := range max(1, *lanes) {
		c, err := dial(fmt.Sprint("bridge-out-", i))
		if err != nil {
			return err
		}
		publishers = append(publishers, c)
	}
	in, err := dial("bridge-in", onFix)
	if err != nil {
		return err
	}
	if _, err := in.Subscribe(ctx, &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: "riders/+/fix"}}}); err != nil {
		return err
	}
	fmt.Println("bridge ready")

	// Watchers never wait for Redis: every 20 ms, one pipeline of many-member GEOADDs.
	rdb := redis.NewClient(&redis.Options{Addr: loopback(*redisPort)})
	defer rdb.Close()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		pipe := rdb.Pipeline()
		for left := len(moved); left > 0; left -= 256 {
			batch := make([]*redis.GeoLocation, min(left, 256))
			for i := range batch {
				batch[i] = <-moved
			}
			pipe.GeoAdd(ctx, "riders:onshift", batch...)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			fail(err)
		}
	}
	return context.Cause(ctx)
}
