package ingest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tiffin/internal/wire"
)

const notesKept = 20

// contact is what support may need to know of a rider's phone.
type contact struct {
	connections int
	connectedAt int64
	lost        *Disconnection
	notes       []Note // oldest first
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
func (t *Track) Connected() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.contact.connections++
	t.contact.connectedAt = time.Now().UnixMilli()
}

// Disconnected records that one of the rider's connections has ended.
func (t *Track) Disconnected(reason string) {
	t.TurnedAway(reason)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.contact.connections--
}

// TurnedAway records why the rider could not connect.
func (t *Track) TurnedAway(reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used = time.Now()
	t.contact.lost = &Disconnection{t.used.UnixMilli(), reason}
}

// Refuse records a message from which no fix could be taken.
func (t *Track) Refuse(why wire.Reason, now int64) {
	verdicts[wire.Refused].Inc()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heard = now
	t.note(refused(0, why), now)
}

func (t *Track) note(e wire.Entry, now int64) {
	c := &t.contact
	if len(c.notes) == notesKept {
		c.notes = slices.Delete(c.notes, 0, 1)
	}
	c.notes = append(c.notes, Note{now, e.Fix.TS, e.Result})
}

// A Diagnosis answers "why can't I see this rider?".
type Diagnosis struct {
	ID             string         `json:"id"`
	Visible        bool           `json:"visible" doc:"On shift and fresh, so a search finds them."`
	Summary        string         `json:"summary" doc:"The answer in plain words."`
	Connected      bool           `json:"connected" doc:"Over MQTT. A phone that uses HTTP never is."`
	ConnectedAt    int64          `json:"connected_at,omitempty"`
	LastDisconnect *Disconnection `json:"last_disconnect,omitempty"`
	OnShift        bool           `json:"on_shift"`
	Fresh          bool           `json:"fresh"`
	LastFixAge     *int64         `json:"last_fix_age_ms,omitempty" doc:"The age of the rider's position."`
	LastMessageAt  int64          `json:"last_message_at,omitempty" doc:"When a fix last arrived, whatever its verdict."`
	Orders         []string       `json:"orders" nullable:"false"`
	Recent         []Note         `json:"recent" nullable:"false" doc:"The last 20 suspect and refused fixes, newest first."`
}

// Diagnose explains a rider, even one nobody has heard of: a wrong id is one of the usual answers.
func (s *Service) Diagnose(ctx context.Context, rider string) (Diagnosis, error) {
	t, err := s.Load(ctx, rider)
	if err != nil {
		return Diagnosis{}, err
	}
	position, err := s.index.Position(ctx, rider)
	t.mu.Lock()
	defer t.mu.Unlock()
	d := Diagnosis{
		ID: rider, Connected: t.contact.connections > 0, LastDisconnect: t.contact.lost, OnShift: t.rider.OnShift(),
		LastMessageAt: t.heard, Orders: append([]string{}, t.rider.Orders...), Recent: append([]Note{}, t.contact.notes...),
	}
	slices.Reverse(d.Recent)
	if d.Connected {
		d.ConnectedAt = t.contact.connectedAt
	}
	now := time.Now().UnixMilli()
	if position != nil {
		d.Fresh, d.LastFixAge = position.Fresh(now), new(now-position.TS)
	}
	d.Visible = d.OnShift && d.Fresh
	d.Summary = d.summarise(t.rider.Version > 0, now)
	return d, err
}

func (d Diagnosis) summarise(known bool, now int64) string {
	age := "They have no position yet."
	if d.LastFixAge != nil {
		age = fmt.Sprintf("Their position is %v old.", (time.Duration(max(0, *d.LastFixAge)) * time.Millisecond).Round(time.Second))
	}
	sending := now-d.LastMessageAt < wire.FreshFor
	switch {
	case !known:
		return "No rider with this id has had a shift or an order. Check the id, or start their shift."
	case !d.OnShift:
		return "The rider is not on shift, so they are not tracked."
	case d.Fresh:
		return "The rider is visible. " + age
	case sending && len(d.Recent) > 0 && d.Recent[0].ReceivedAt == d.LastMessageAt:
		return fmt.Sprintf("The phone is sending fixes, but the last was %v (%v). %s", d.Recent[0].Verdict, d.Recent[0].Reason, age)
	case sending:
		return "The phone is sending only old fixes: it is catching up, its GPS is stuck or its clock is slow. " + age
	case d.Connected:
		return "The phone is connected but sends no fixes: location may be off, or the network may have gone without a goodbye. " + age
	case d.LastDisconnect != nil:
		return fmt.Sprintf("The phone is not connected (%s). %s", d.LastDisconnect.Reason, age)
	}
	return "The phone is not connected, and sends nothing. " + age
}
