package broker

import (
	"bytes"
	"math/rand/v2"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/ingest"
	"tiffin/internal/auth"
	"tiffin/internal/devices"
	"tiffin/internal/socket"
)

// A session is one connection's state. Every transport drives the same one.
type session struct {
	broker  *Broker
	conn    socket.Conn
	opened  time.Time
	ended   atomic.Pointer[farewell]
	heard   atomic.Int64 // the age when bytes last came
	leaving atomic.Bool  // its turn in a drain has come

	// Set by CONNECT, under mu.
	dialect
	connected bool
	track     *ingest.Track // a rider's own
	device    *devices.Hold // if it logged in with a device credential
	who       auth.Identity
	clientID  string
	keepAlive time.Duration
	admitted  int64 // Unix nanoseconds
	address   netip.Addr

	// Only the reader uses these.
	tail    []byte // what has come and not been handled
	paidTo  int64  // the age by which the rate limit allows all that has come
	aliases map[uint16]string
	ending  bool // endSoon has been called

	oversize *oversize // the packet that is being discarded, if any

	mu            sync.Mutex
	timer         *time.Timer // for the next deadline, whichever that is
	acks          ackQueue
	subscriptions []*subscription // most have one, and a map would cost more than it does
}

// A dialect is how a client wants its packets written.
type dialect struct {
	version byte
	terse   bool   // it wants no reason strings
	maxSize uint32 // 0 is any
}

func newSession(b *Broker, conn socket.Conn) *session {
	s := &session{broker: b, conn: conn, opened: time.Now(), paidTo: -int64(burst)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(b.Limits.ConnectWithin, s.checkDeadlines)
	return s
}

func (s *session) client() client {
	if s.device != nil { // a rider's phones are all set up with the same client id
		return client{s.who.Role, s.device.Device, s.clientID}
	}
	return client{s.who.Role, s.who.ID, s.clientID}
}

// checkDeadlines ends a session whose time is up, or sets the timer again. Packets don't touch the timer.
func (s *session) checkDeadlines() {
	s.mu.Lock()
	why, left := tokenExpired, time.Until(s.who.Expires)
	if quiet := s.keepAlive*3/2 - time.Duration(s.age(time.Now())-s.heard.Load()); !s.connected {
		why, left = noConnect, 0
	} else if s.keepAlive > 0 && quiet < left {
		why, left = silent, quiet
	}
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
	pk.Mods = packets.Mods{DisallowProblemInfo: s.terse && pk.PacketID != 0}
	switch {
	case encode(pk, buf) != nil:
		return false
	case s.fits(buf):
		return s.conn.Write(buf.Bytes())
	case pk.Properties.ReasonString != "": // mochi's own check of this leaves the header out
		pk.Properties.ReasonString = ""
		return s.send(pk)
	case pk.Properties.User != nil:
		pk.Properties.User = nil
		return s.send(pk)
	}
	return false
}

func (d dialect) fits(packet *bytes.Buffer) bool {
	return d.maxSize == 0 || uint32(packet.Len()) <= d.maxSize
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

// endSoon is for a packet that a store's absence left undone: only a new connection makes a client send it again.
// Until then the session goes on with what it can do, such as live tracking, and the wait keeps reconnections few.
func (s *session) endSoon() {
	if !s.ending {
		s.ending = true
		time.AfterFunc(10*time.Second+rand.N(20*time.Second), func() { s.end(unavailable) })
	}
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
	if s.device != nil {
		s.device.Release()
	}
	disconnects.WithLabelValues(why.name).Inc()
	s.broker.forget(s)
}
