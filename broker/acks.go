package broker

import (
	"slices"
	"sync/atomic"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/ingest"
	"tiffin/internal/wire"
)

// maxUnacknowledged is how many messages one connection may have waiting for the journal before it is no longer read.
const maxUnacknowledged = 4096

// An ackQueue sends acknowledgements in the order their messages came, as MQTT requires, whatever the order in which
// they fall due.
type ackQueue struct {
	owed  []ack
	paid  uint64 // how many have left the queue
	full  atomic.Bool
	plain [4]byte // room to write one in
}

type ack struct {
	kind, code byte
	due        bool
	reason     wire.Reason
	id         uint16
	tally      string
}

// tallyKey names the user property by which a PUBLISH asks for a count of its verdicts, and the one that answers.
const tallyKey = "verdicts"

// owe queues the acknowledgement of pk, which became m, and returns what to call when it may be sent.
func (s *session) owe(pk *packets.Packet, code byte, m *ingest.Message) (due func()) {
	a := ack{kind: packets.Puback, code: code, id: pk.PacketID, reason: m.Fault()}
	if pk.FixedHeader.Qos == 2 {
		a.kind = packets.Pubrec
	}
	if slices.ContainsFunc(pk.Properties.User, func(p packets.UserProperty) bool { return p.Key == tallyKey }) {
		a.tally = m.Tally()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	q := &s.acks
	n := q.paid + uint64(len(q.owed))
	if q.owed = append(q.owed, a); len(q.owed) > maxUnacknowledged {
		q.full.Store(true)
	}
	return func() {
		if !s.pay(n) {
			s.end(tooSlow)
		} else if s.leaving.Load() {
			s.leave()
		}
	}
}

// pay marks the nth acknowledgement due, and sends all that are due at the head of the queue.
func (s *session) pay(n uint64) (sent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := &s.acks
	q.owed[n-q.paid].due, sent = true, true
	count := 0
	for ; count < len(q.owed) && q.owed[count].due; count++ {
		sent = sent && s.acknowledge(q.owed[count])
	}
	if q.paid += uint64(count); count < len(q.owed) {
		q.owed = q.owed[count:]
	} else {
		q.owed = q.owed[:0]
	}
	if q.full.Load() && len(q.owed) <= maxUnacknowledged {
		q.full.Store(false)
	}
	return sent
}

// acknowledge is called under mu.
func (s *session) acknowledge(a ack) (sent bool) {
	if a.code == 0 && a.reason == 0 && a.tally == "" { // as nearly all are, in every version, and mochi is slow to write it
		s.acks.plain = [...]byte{a.kind << 4, 2, byte(a.id >> 8), byte(a.id)}
		return s.conn.Write(s.acks.plain[:])
	}
	pk := packetOf(a.kind, a.id)
	pk.ReasonCode, pk.Properties.ReasonString = a.code, a.reason.String()
	if a.tally != "" {
		pk.Properties.User = []packets.UserProperty{{Key: tallyKey, Val: a.tally}}
	}
	return s.send(&pk)
}

func (s *session) unacknowledged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.acks.owed)
}
