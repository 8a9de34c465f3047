package tiffin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/eclipse/paho.golang/packets"
	"google.golang.org/protobuf/proto"

	"tiffin/mobile-sdk-go/internal/clock"
	"tiffin/mobile-sdk-go/tiffinpb"
)

// A rig is a scripted server and an app, on a network and a clock that are not real. It is for what the real server
// cannot be made to do on demand. The tests against the real one are in the server's e2e folder.
type rig struct {
	t     *testing.T
	began time.Time
	web   chan net.Conn

	mu sync.Mutex
	script
	dials    []time.Duration // of the MQTT port
	peers    []net.Conn
	messages [][]int64 // the times in each
	calls    []string
	heard    []string
}

type script struct {
	down, portBlocked, silent, noAcks bool
	ahead, phoneAhead                 time.Duration // of the server's clock, and of the phone's
	ackDelay, callDelay               time.Duration
	snapshot                          []string
	subscriptionFaults                int
	largest                           *uint32  // packet
	answers                           []string // a status and a body for each call, and then 200
}

const applied = `200 {"id":"r1"}`

// problem is an answer as the API gives it.
func problem(status int, code string) string {
	return fmt.Sprintf(`%d {"status":%[1]d,"code":%q,"detail":"why"}`, status, code)
}

func inRig(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		g := &rig{t: t, began: time.Now(), web: make(chan net.Conn)}
		server := &http.Server{Handler: g}
		go func() { _ = server.Serve(g) }()
		t.Cleanup(func() { server.Close(); time.Sleep(time.Minute) })
		test(t, g)
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// do runs f once everything else has come to rest.
func (g *rig) do(f func()) {
	synctest.Wait()
	g.locked(f)
}

func (g *rig) locked(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

func (g *rig) now() (s script) {
	g.locked(func() { s = g.script })
	return s
}

func (g *rig) config() *Config {
	return &Config{URL: "http://server", MQTT: "server", TrueTimes: true, dial: g.dial, clock: g.clock}
}

// clock is the phone's. Its real uptime would go on while the rig's time stands, which looks like a clock being set.
func (g *rig) clock() *clock.Clock {
	return clock.Over(func() int64 { return time.Now().Add(g.now().phoneAhead).UnixMilli() }, func() int64 { return time.Since(g.began).Milliseconds() })
}

func (g *rig) rider(config *Config, folder string) *Rider {
	r, err := NewRider(config, "r1", folder, g, g)
	must(g.t, err)
	g.t.Cleanup(r.Close)
	return r
}

func (g *rig) dial(ctx context.Context, _, address string) (net.Conn, error) {
	near, far := net.Pipe()
	direct := address == "server:1883"
	if direct {
		g.locked(func() { g.dials = append(g.dials, time.Since(g.began)) })
	}
	switch s := g.now(); {
	case s.down:
		return nil, errors.New("unreachable")
	case direct && s.portBlocked:
		<-ctx.Done()
		return nil, ctx.Err()
	case direct:
		go g.speak(far)
	default:
		g.web <- far
	}
	return near, nil
}

func (g *rig) Addr() net.Addr { return &net.TCPAddr{} }
func (g *rig) Close() error   { close(g.web); return nil }

func (g *rig) Accept() (net.Conn, error) {
	if conn, ok := <-g.web; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (g *rig) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/mqtt" {
		if ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mqtt"}}); err == nil {
			g.speak(websocket.NetConn(context.Background(), ws, websocket.MessageBinary))
		}
		return
	}
	body, _ := io.ReadAll(r.Body)
	time.Sleep(g.now().callDelay)
	answer := applied
	g.locked(func() {
		if g.calls = append(g.calls, r.URL.Path+" "+string(body)); len(g.answers) > 0 {
			answer, g.answers = g.answers[0], g.answers[1:]
		}
	})
	status, _ := strconv.Atoi(answer[:3])
	w.WriteHeader(status)
	fmt.Fprint(w, answer[4:])
}

func (g *rig) speak(conn net.Conn) {
	defer conn.Close()
	g.locked(func() { g.peers = append(g.peers, conn) })
	out := make(chan io.WriterTo, 100) // a pipe holds nothing, so two ends that both wrote would wait for ever
	defer close(out)
	go func() {
		for p := range out {
			var whole strings.Builder
			_, _ = p.WriteTo(&whole)
			_, _ = io.WriteString(conn, whole.String())
		}
	}()
	for {
		p, err := packets.ReadPacket(conn)
		if err != nil {
			return
		}
		if s := g.now(); !s.silent {
			g.answer(p.Content, s, out)
		}
	}
}

func (g *rig) answer(p packets.Packet, s script, out chan<- io.WriterTo) {
	switch p := p.(type) {
	case *packets.Connect:
		now := packets.User{Key: "time", Value: fmt.Sprint(time.Now().Add(s.ahead).UnixMilli())}
		out <- &packets.Connack{Properties: &packets.Properties{User: []packets.User{now}, MaximumPacketSize: s.largest}}
	case *packets.Pingreq:
		out <- &packets.Pingresp{}
	case *packets.Unsubscribe:
		out <- &packets.Unsuback{PacketID: p.PacketID, Reasons: []byte{0}, Properties: &packets.Properties{}}
	case *packets.Subscribe:
		code := byte(0)
		if s.subscriptionFaults > 0 {
			g.locked(func() { g.subscriptionFaults-- })
			code, s.snapshot = packets.SubackUnspecifiederror, nil
		}
		out <- &packets.Suback{PacketID: p.PacketID, Reasons: []byte{code}, Properties: &packets.Properties{}}
		for _, message := range s.snapshot {
			out <- &packets.Publish{Topic: p.Subscriptions[0].Topic, Payload: []byte(message), Properties: &packets.Properties{}}
		}
	case *packets.Publish:
		if size, _ := p.WriteTo(io.Discard); s.largest != nil && size > int64(*s.largest) {
			g.t.Errorf("a packet had %d bytes", size)
		}
		var fixes tiffinpb.Fixes
		if err := proto.Unmarshal(p.Payload, &fixes); err != nil {
			g.t.Error(err)
		}
		for i := 1; i < len(fixes.Ts); i++ {
			fixes.Ts[i] += fixes.Ts[i-1]
		}
		g.locked(func() { g.messages = append(g.messages, fixes.Ts) })
		if time.Sleep(s.ackDelay * time.Duration(len(fixes.Ts))); !s.noAcks {
			out <- &packets.Puback{PacketID: p.PacketID, Properties: &packets.Properties{}}
		}
	}
}

func (g *rig) note(words ...any) {
	g.locked(func() { g.heard = append(g.heard, strings.TrimSpace(fmt.Sprintln(words...))) })
}

// hears checks all that the app has heard since it was last asked.
func (g *rig) hears(want ...string) {
	g.t.Helper()
	g.do(func() {
		if !slices.Equal(g.heard, want) {
			got, _ := json.MarshalIndent(g.heard, "", " ")
			g.t.Errorf("the app heard %s, not %q", got, want)
		}
		g.heard = nil
	})
}

func (g *rig) Token() (string, error)                  { return "token", nil }
func (g *rig) OnConnection(online bool, detail string) { g.note(online, detail) }
func (g *rig) OnRate(interval int64, activity string)  { g.note("rate", activity, interval) }
func (g *rig) OnTrip(t *Trip)                          { g.note("trip", t.OrderCount(), t.Order(0).Pickup.Lat, t.Order(1)) }

func (g *rig) OnOffer(o *Offer)     { g.note("offer", o.ID, o.OrderCount(), o.OrderID(1), o.OrderID(-1)) }
func (g *rig) OnNotice(n *Notice)   { g.note("notice", n.JSON) }
func (g *rig) OnProblem(p *Problem) { g.note("problem", p.Kind, p.Code, p.Tap, p.Order) }

func (g *rig) OnOrder(o *Order)                       { g.note(o.ID, o.State, o.Version, o.ETA, o.PromisedAt, o.Near) }
func (g *rig) OnPosition(order string, p *Position)   { g.note(order, "at", p.Time) }
func (g *rig) OnETA(order string, eta int64)          { g.note(order, "eta", eta) }
func (g *rig) OnArrival(order, near string, at int64) { g.note(order, "near", near, at) }
