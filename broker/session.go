package broker

import (
	"bytes"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/ingest"
	"tiffin/internal/auth"
	"tiffin/internal/socket"
)

// A session is one connection's state. Every transport drives the same one.
type session struct {
	broker  *Broker
	conn    socket.Conn
	ended   atomic.Pointer[farewell]
	heard   atomic.Int64 // when bytes last came, in Unix nanoseconds
	leaving atomic.Bool  // its turn in a drain has come

	// Set by CONNECT, under mu.
	dialect
	connected bool
	track     *ingest.Track // a rider's own
	who       auth.Identity
	clientID  string
	keepAlive time.Duration
	admitted  int64 // Unix nanoseconds
	address   netip.Addr

	// Only the reader uses these.
	tail    []byte // what has come and not been handled
	paidTo  int64  // the time, in Unix nanoseconds, by which the rate limit allows all that has come
	aliases map[uint16]string

	mu            sync.Mutex
	timer         *time.Timer // for the next deadline, whichever that is
	acks          ackQueue
	subscriptions map[string]*subscription // by topic name
}

// A dialect is how a client wants its packets written.
type dialect struct {
	version byte
	terse   bool   // it wants no reason strings
	maxSize uint32 // 0 is any
}

func newSession(b *Broker, conn socket.Conn) *session {
	s := &session{broker: b, conn: conn}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(b.Limits.ConnectWithin, s.checkDeadlines)
	return s
}

func (s *session) client() client { return client{s.who.Role, s.who.ID, s.clientID} }

// checkDeadlines ends a session whose time is up, or sets the timer again. Packets don't touch the timer.
func (s *session) checkDeadlines() {
	s.mu.Lock()
	why, deadline := tokenExpired, s.who.Expires
	if quiet := time.Unix(0, s.heard.Load()).Add(s.keepAlive * 3 / 2); !s.connected {
		why, deadline = noConnect, time.Time{}
	} else if s.keepAlive > 0 && quiet.Before(deadline) {
		why, deadline = silent, quiet
	}
	left := time.Until(deadline)
	if left > 0 && s.ended.Load() == nil {
		s.timer.Reset(left)
	}
	s.mu.Unlock()
	if left <= 0 {
		s.end(why)
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// send writes a packet, or returns false if the client can't take it. It may be called without mu only once connected.
func (s *session) send(pk *packets.Packet) bool {
	buf := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buf)
	buf.Reset()
	pk.ProtocolVersion = s.version
	pk.Mods = packets.Mods{MaxSize: s.maxSize, DisallowProblemInfo: s.terse && pk.PacketID != 0}
	return encode(pk, buf) == nil && (s.maxSize == 0 || buf.Len() <= int(s.maxSize)) && s.conn.Write(buf.Bytes())
}

// deliver writes a packet, or ends the session: it will catch up from a snapshot.
func (s *session) deliver(pk *packets.Packet) {
	if !s.send(pk) {
		s.end(tooSlow)
	}
}

// end closes the connection. The first reason stands.
func (s *session) end(why *farewell) {
	if !s.ended.CompareAndSwap(nil, why) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	if pk, ok := why.packet(s.version, s.connected); ok && s.version != 0 {
		s.send(&pk)
	}
	s.conn.Close()
}

// Closed implements socket.Handler.
func (s *session) Closed() {
	s.end(connectionLost)
	s.mu.Lock()
	subscriptions := s.subscriptions
	s.subscriptions = nil
	s.mu.Unlock()
	for _, sub := range subscriptions {
		sub.cancel()
	}
	why := s.ended.Load()
	if s.track != nil {
		s.track.Disconnected(why.words)
	}
	disconnects.WithLabelValues(why.name).Inc()
	s.broker.forget(s)
}
