package broker

import (
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/internal/auth"
)

const (
	smallPacket = 32 << 10 // all that a stranger or a customer can make the server hold
	burst       = 10 * time.Second
)

// age is in nanoseconds, and setting the clock does not move it. By the wall clock, a step back would stop every
// connection at its rate limit, and a step forward would end them all as silent.
func (s *session) age(now time.Time) int64 { return int64(now.Sub(s.opened)) }

// Feed implements socket.Handler.
func (s *session) Feed(b []byte, now time.Time) (unfinished bool) {
	s.heard.Store(s.age(now))
	if len(s.tail) == 0 {
		rest, unfinished := s.read(b, now, false)
		s.tail = append([]byte(nil), rest...)
		return unfinished
	}
	s.tail = append(s.tail, b...)
	return s.readTail(now, false)
}

// Finish implements socket.Handler.
func (s *session) Finish() {
	for s.readTail(time.Now(), true) {
		time.Sleep(10 * time.Millisecond)
		s.heard.Store(s.age(time.Now())) // the silence is ours: the client's pings wait unread
	}
}

func (s *session) readTail(now time.Time, mayBlock bool) (unfinished bool) {
	if s.tail, unfinished = s.read(s.tail, now, mayBlock); len(s.tail) == 0 {
		s.tail = nil
	}
	return unfinished
}

// read handles the whole packets in b, and returns the rest. It stops, unfinished, at one that has to wait: for the
// rate limit, or, unless it may block, for a store.
func (s *session) read(b []byte, now time.Time, mayBlock bool) (rest []byte, unfinished bool) {
	for len(b) > 0 {
		if s.ended.Load() != nil || s.leaving.Load() {
			return nil, false
		}
		if s.oversize != nil {
			b = s.discard(b, now)
			continue
		}
		body, size, err := frame(b)
		over := size > s.broker.Limits.PacketSize
		switch {
		case err != nil:
			s.end(malformed.because(err))
		case !s.connected && b[0] != packets.Connect<<4:
			s.end(protocolError(packets.ErrProtocolViolationRequireFirstConnect))
		case over && !s.mayPassOver(b[0]) || size > smallPacket && !s.needsRoom(b[0]):
			s.end(tooLarge)
		case size == 0 || size > len(b) && !over:
			return b, false
		case s.paidTo > s.age(now) || s.acks.full.Load():
			if !mayBlock {
				throttles.Inc()
			}
			return b, true
		case over:
			if !s.passOver(b, body, size, now) {
				return b, false
			}
		case !s.handle(b[0], b[body:size:size], now, mayBlock):
			return b, true
		default:
			s.charge(size, now)
			b = b[size:]
		}
	}
	return nil, false
}

// needsRoom is true of a backlog of fixes, and of anything from staff, who may subscribe to many topics at once.
func (s *session) needsRoom(head byte) bool {
	return s.connected && (s.who.IsStaff() || s.track != nil && head>>4 == packets.Publish)
}

// charge counts a packet against the rate limit. Past it a connection is read more slowly, so nothing is lost. The
// operator's backend has no limit: it may speak for a whole fleet.
func (s *session) charge(size int, now time.Time) {
	if s.who.Role != auth.Service {
		cost := time.Duration(1+size>>10) * time.Second / time.Duration(s.broker.Limits.Rate)
		s.paidTo = max(s.paidTo, s.age(now)-int64(burst)) + int64(cost)
	}
}

// handle acts on one packet, or returns false, having done nothing, if that would block and must not.
func (s *session) handle(head byte, body []byte, now time.Time, mayBlock bool) (handled bool) {
	kind := head >> 4
	if !mayBlock && (kind == packets.Connect || kind == packets.Subscribe || kind == packets.Unsubscribe) {
		return false
	}
	pk := packets.Packet{ProtocolVersion: s.version}
	err := decode(&pk, head, body)
	switch {
	case !s.connected:
		s.connect(&pk, err)
	case err != nil:
		s.end(malformed.because(err))
	case !now.Before(s.who.Expires):
		s.end(tokenExpired)
	case kind == packets.Publish:
		return s.publish(&pk, now, mayBlock)
	case kind == packets.Subscribe:
		s.subscribe(&pk)
	case kind == packets.Unsubscribe:
		s.unsubscribe(&pk)
	case kind == packets.Pubrel: // a fix sent twice is kept once anyway, so QoS 2 needs no memory of packet ids
		s.deliver(new(packetOf(packets.Pubcomp, pk.PacketID)))
	case kind == packets.Pingreq:
		s.deliver(new(packetOf(packets.Pingresp, 0)))
	case kind == packets.Disconnect:
		s.end(clientLeft)
	default:
		s.end(violation)
	}
	return true
}
