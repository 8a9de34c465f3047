package ingest

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"tiffin/internal/wire"
)

const notesKept = 20

// A contact is what one node knows of a rider's phone, for support.
type contact struct {
	Heard       int64 // when a message last came
	Connections int
	ConnectedAt int64
	Address     netip.Addr
	Lost        *Disconnection
	Notes       []Note // oldest first
}

// A Disconnection is how a rider's last connection ended, or why their last attempt failed.
type Disconnection struct {
	At     int64  `json:"at"`
	Reason string `json:"reason"`
}

// A Note is a fix that was suspect or refused.
type Note struct {
	ReceivedAt int64 `json:"received_at"`
	TS         int64 `json:"ts,omitempty" doc:"The time that the fix gave."`
	wire.Result
}

// Connected records that one of the rider's connections has begun. Disconnected must follow.
func (t *Track) Connected(from netip.Addr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.contact.Connections++
	t.contact.ConnectedAt, t.contact.Address = time.Now().UnixMilli(), from
}

// Disconnected records that one of the rider's connections has ended.
func (t *Track) Disconnected(reason string) {
	t.TurnedAway(reason)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.contact.Connections--
}

// TurnedAway records why the rider could not connect.
func (t *Track) TurnedAway(reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used = time.Now()
	t.contact.Lost = &Disconnection{t.used.UnixMilli(), reason}
}

// Refuse records a message from which no fix could be taken.
func (t *Track) Refuse(why wire.Reason, now int64) {
	verdicts[wire.Refused].Inc()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.contact.Heard = now
	t.note(refused(0, why), now)
}

func (t *Track) note(e wire.Entry, now int64) {
	c := &t.contact
	if len(c.Notes) == notesKept {
		c.Notes = slices.Delete(c.Notes, 0, 1)
	}
	c.Notes = append(c.Notes, Note{now, e.Fix.TS, e.Result})
}

func (s *Service) contactOf(rider string) (c *contact) {
	s.visit(rider, func(t *Track) {
		c = new(t.contact)
		c.Notes = slices.Clone(c.Notes)
	})
	return c
}

// merge puts together what several nodes know.
func merge(contacts []*contact) (all contact) {
	for _, c := range contacts {
		if c == nil {
			continue
		}
		all.Heard, all.Connections, all.Notes = max(all.Heard, c.Heard), all.Connections+c.Connections, append(all.Notes, c.Notes...)
		if c.Connections > 0 && c.ConnectedAt > all.ConnectedAt {
			all.ConnectedAt, all.Address = c.ConnectedAt, c.Address
		}
		if c.Lost != nil && (all.Lost == nil || c.Lost.At > all.Lost.At) {
			all.Lost = c.Lost
		}
	}
	slices.SortStableFunc(all.Notes, func(a, b Note) int { return cmp.Compare(a.ReceivedAt, b.ReceivedAt) })
	all.Notes = all.Notes[max(0, len(all.Notes)-notesKept):]
	return all
}
