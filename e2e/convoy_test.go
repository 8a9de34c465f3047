//go:build unix

package e2e

import (
	"bufio"
	"context"
	enc "encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A convoy is riders, their customers and an agent, who all behave as good clients do whatever the servers are going
// through: they move to the other node when they must, and send again what was not acknowledged.
type convoy struct {
	t       *testing.T
	nodes   [2]*node
	trips   []*trip
	resting atomic.Bool // no new fixes or events
	running sync.WaitGroup
}

// A trip is one rider with one order. Its fields are the newest that each party has got through.
type trip struct {
	n                      int
	rider, order, customer string
	taken, acked, shown    atomic.Int64 // a fix's ts
	moved, told            atomic.Int64 // the order's version

	mu    sync.Mutex
	fixes []int64 // acknowledged
}

func startConvoy(t *testing.T, a, b *node, size int) *convoy {
	c := &convoy{t: t, nodes: [2]*node{a, b}}
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(func() { cancel(); c.running.Wait() })
	for n := range size {
		p := &trip{n: n, rider: fmt.Sprint("r", n), order: fmt.Sprint("o", n), customer: fmt.Sprint("c", n)}
		a.startShift(p.rider)
		p.moved.Store(b.importOrder(p.order, p.customer, p.rider).Version)
		c.trips = append(c.trips, p)
		var outbox []int64
		c.running.Go(func() {
			c.stayConnected(ctx, n, token("rider", p.rider), func(conn *client) { outbox = c.ride(ctx, p, conn, outbox) })
		})
		c.running.Go(func() {
			c.stayConnected(ctx, n+1, token("customer", p.customer), func(conn *client) { c.follow(ctx, p, conn) })
		})
	}
	for i, p := range c.trips[:4] {
		c.running.Go(func() { c.shuffle(ctx, i, p) })
	}
	return c
}

// stayConnected goes back to its own node first each time, so that rider and customer are mostly on different ones.
func (c *convoy) stayConnected(ctx context.Context, home int, token string, use func(*client)) {
	for try := 0; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		conn, err := net.Dial("tcp", c.nodes[(home+try)%2].mqtt)
		if try++; err != nil {
			continue
		}
		release := context.AfterFunc(ctx, func() { conn.Close() })
		client := &client{t: c.t, version: 4, conn: conn, in: bufio.NewReader(conn)}
		_ = client.write(client.hello(token, "phone", 0))
		if connack, err := client.read(patience); err == nil && connack.body[1] == 0 {
			use(client)
			try = 0
		}
		release()
		conn.Close()
	}
}

// ride sends twenty fixes a second, without waiting for acknowledgements, and returns those that got none.
func (c *convoy) ride(ctx context.Context, p *trip, conn *client, outbox []int64) []int64 {
	for sent := 0; ctx.Err() == nil; {
		if now := time.Now().UnixMilli(); !c.resting.Load() && now >= p.taken.Load()+50 {
			outbox = append(outbox, now)
			p.taken.Store(now)
		}
		for ; sent < len(outbox); sent++ {
			if conn.write(conn.message("riders/"+p.rider+"/fix", 1, fix{TS: outbox[sent], Lat: 17.7 + float64(p.n)/1000, Lon: 83.3})) != nil {
				return outbox
			}
		}
		ack, err := conn.read(20 * time.Millisecond)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			continue
		} else if err != nil {
			break
		}
		if ack.head != pPuback || enc.BigEndian.Uint16(ack.body) != conn.lastID-uint16(sent)+1 {
			c.t.Errorf("%s got %v out of turn", p.rider, ack)
			break
		}
		p.mu.Lock()
		p.fixes = append(p.fixes, outbox[0])
		p.mu.Unlock()
		p.acked.Store(outbox[0])
		outbox, sent = outbox[1:], sent-1
	}
	return outbox
}

func (c *convoy) follow(ctx context.Context, p *trip, conn *client) {
	_ = conn.write(build(pSubscribe, u16(1), str("orders/"+p.order), []byte{0}))
	if suback, err := conn.read(patience); err != nil || suback.body[2] != 0 {
		return
	}
	var version, ts int64
	for ctx.Err() == nil {
		packet, err := conn.read(time.Hour)
		if err != nil {
			return
		}
		switch u := conn.parse(packet); {
		case u.Type == "state" && u.Version > version:
			version = u.Version
			p.told.Store(version)
		case u.Type == "position" && u.TS > ts && u.Lat == 17.7+float64(p.n)/1000:
			ts = u.TS
			p.shown.Store(ts)
		default:
			c.t.Errorf("after version %d and ts %d, %s got %+v", version, ts, p.customer, u)
		}
	}
}

// shuffle gives an order to its own rider again and again, sending each event until it is answered.
func (c *convoy) shuffle(ctx context.Context, home int, p *trip) {
	for try := home; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		version := p.moved.Load()
		event := object{"id": fmt.Sprint("e", version), "type": "assign", "rider": p.rider}
		for !c.resting.Load() && ctx.Err() == nil {
			a := c.nodes[try%2].try(agent, "POST", "/v1/orders/"+p.order+"/events", event)
			if try++; a.status == 200 {
				p.moved.Store(version + 1)
				break
			} else if a.status != 0 && a.status != 503 {
				c.t.Errorf("an event got %d %s", a.status, a.body)
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// await waits until something holds for every trip. It is more patient than eventually: servers have to start.
func (c *convoy) await(what string, trips []*trip, holds func(*trip) bool) {
	c.t.Helper()
	for deadline := time.Now().Add(3 * patience); ; time.Sleep(50 * time.Millisecond) {
		i := slices.IndexFunc(trips, func(p *trip) bool { return !holds(p) })
		if i < 0 {
			return
		} else if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting until %s, for trip %d", what, trips[i].n)
		}
	}
}

// awaitTracking waits until every customer has seen a fix that was taken some time from now.
func (c *convoy) awaitTracking(in time.Duration) {
	c.t.Helper()
	from := ago(-in)
	c.await("positions flow", c.trips, func(p *trip) bool { return p.shown.Load() > from })
}

// awaitHealth waits until everything works.
func (c *convoy) awaitHealth() {
	c.t.Helper()
	now, versions := ago(0), map[*trip]int64{}
	for _, p := range c.trips {
		versions[p] = p.moved.Load()
	}
	c.awaitTracking(0)
	c.await("fixes are acknowledged", c.trips, func(p *trip) bool { return p.acked.Load() > now })
	c.await("orders change", c.trips[:4], func(p *trip) bool { return min(p.moved.Load(), p.told.Load()) > versions[p]+1 })
	for _, n := range c.nodes {
		c.await("a search finds everyone", c.trips[:1], func(*trip) bool {
			a := n.try(agent, "GET", "/v1/riders?lat=17.7&lon=83.3&radius_m=50000&limit=1000&status=on_shift", nil)
			return a.status == 200 && len(decode[struct{ Riders []object }](c.t, a.body).Riders) == len(c.trips)
		})
	}
}
