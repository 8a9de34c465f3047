package broker

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"tiffin/ingest"
	"tiffin/internal/auth"
	"tiffin/internal/journal"
	"tiffin/internal/live"
	"tiffin/internal/socket"
	"tiffin/internal/wire"
)

var (
	testTokens = auth.Tokens{Secret: []byte("a secret for tests, of at least 32 bytes")}
	roomy      = Limits{PacketSize: 4096, Subscriptions: 4, Rate: 1e6, ConnectWithin: time.Hour, Connections: 10}
)

// newRig makes a broker on stores in which every rider is on shift, and r1 carries order o1.
func newRig(limits Limits) (*Broker, *stores) {
	s, index := &stores{}, &live.Memory{}
	_ = index.SetStatus(context.Background(), wire.Rider{ID: "r1", Version: 1, Orders: []string{"o1"}})
	return New(Config{Tokens: testTokens, Links: auth.Links{Secret: testTokens.Secret}, Orders: s, Ingest: ingest.New(s, index, s, nil), Index: index, Cells: nothing, Offers: nothing, Limits: limits}), s
}

type stores struct {
	journal.Journal

	mu      sync.Mutex
	kept    []int64 // the ts of each fix
	stalled bool
	waiting []func()
	broken  error
}

func (*stores) Rider(_ context.Context, id string) (wire.Rider, error) {
	return wire.Rider{ID: id, Version: 1, Shifts: []wire.Shift{{Start: 1}}}, nil
}

func (*stores) Order(_ context.Context, id string) (wire.Order, error) {
	if id != "o1" {
		return wire.Order{}, nil
	}
	return wire.Order{ID: id, Version: 1, State: wire.Accepted, Customer: "c1", Rider: "r1", AssignedAt: time.Now().UnixMilli()}, nil
}

func (*stores) CarriedBy(context.Context, string) ([]wire.Order, error) { return nil, nil }
func (*stores) CookedBy(context.Context, string) ([]wire.Order, error)  { return nil, nil }

func (s *stores) Append(_ string, entries []wire.Entry, durable func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken != nil {
		return s.broken
	}
	for _, e := range entries {
		s.kept = append(s.kept, e.Fix.TS)
	}
	if durable != nil && s.stalled {
		s.waiting = append(s.waiting, durable)
	} else if durable != nil {
		durable()
	}
	return nil
}

// resume ends a stall. What was waiting becomes durable last first, which is the worst order.
func (s *stores) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, durable := range slices.Backward(s.waiting) {
		durable()
	}
	s.stalled, s.waiting = false, nil
}

func (s *stores) appended() []int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.kept)
}

// A peer stands in for a socket.
type peer struct {
	handler socket.Handler

	mu     sync.Mutex
	got    []byte
	closed bool
}

func dial(b *Broker) *peer {
	p := &peer{}
	p.handler = b.opener("")(p)
	return p
}

func (p *peer) Backlog() int { return 0 }

func (p *peer) Write(b []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.got = append(p.got, b...)
	}
	return true
}

func (p *peer) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
}

// take returns what has been sent since it was last called.
func (p *peer) take() (got []byte, closed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	got, p.got = p.got, nil
	return got, p.closed
}

// send feeds the bytes as one read, and then spoils the buffer, as a socket's next read would.
func (p *peer) send(parts ...[]byte) {
	buf := slices.Concat(parts...)
	unfinished := p.handler.Feed(buf, time.Now())
	if clear(buf); unfinished {
		p.handler.Finish()
	}
}

func raw(head byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(binary.AppendUvarint([]byte{head}, uint64(len(body))), body...)
}

func u16(v int) []byte    { return binary.BigEndian.AppendUint16(nil, uint16(v)) }
func str(s string) []byte { return append(u16(len(s)), s...) }

// A speaker writes packets in one version of MQTT.
type speaker byte

func (v speaker) properties(encoded ...byte) []byte {
	if v < 5 {
		return nil
	}
	return append([]byte{byte(len(encoded))}, encoded...)
}

func (v speaker) connect(role auth.Role, id string, keepAlive int, ttl time.Duration) []byte {
	token, _ := testTokens.Sign(auth.Identity{Role: role, ID: id, Expires: time.Now().Add(ttl)})
	name := map[speaker]string{3: "MQIsdp", 4: "MQTT", 5: "MQTT"}[v]
	return raw(0x10, str(name), []byte{byte(v), 0xc2}, u16(keepAlive), v.properties(), str("phone"), str("u"), str(token))
}

func (v speaker) publish(topic string, qos byte, id int, payload string, properties ...byte) []byte {
	return raw(0x30|qos<<1, str(topic), u16(id)[:2*min(qos, 1)], v.properties(properties...), []byte(payload))
}

func (v speaker) subscribe(topic string) []byte {
	return raw(0x82, u16(1), v.properties(), str(topic), []byte{1})
}

func (v speaker) unsubscribe(topic string) []byte {
	return raw(0xa2, u16(1), v.properties(), str(topic))
}

var ping = raw(0xc0)

// fixAged is a fix that was taken some milliseconds ago.
func fixAged(ms int) string {
	return fmt.Sprintf(`{"ts":%d,"lat":17.72,"lon":83.3}`, time.Now().UnixMilli()-int64(ms))
}

func nothing(string, wire.Subscriber) func() { return func() {} }
