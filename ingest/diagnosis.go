package ingest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tiffin/internal/wire"
)

// A Diagnosis answers "why can't I see this rider?".
type Diagnosis struct {
	ID             string         `json:"id"`
	Visible        bool           `json:"visible" doc:"On shift and fresh, so a search finds them."`
	Summary        string         `json:"summary" doc:"The answer in plain words."`
	Connected      bool           `json:"connected" doc:"Over MQTT. A phone that uses HTTP never is."`
	ConnectedAt    int64          `json:"connected_at,omitempty"`
	Address        string         `json:"address,omitempty" doc:"The IP address that the phone is connected from."`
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
	status, err := s.roster.Rider(ctx, rider)
	if err != nil {
		return Diagnosis{}, err
	}
	contacts, err := s.contacts.Ask(ctx, rider)
	if err != nil {
		return Diagnosis{}, err
	}
	c := merge(contacts)
	d := Diagnosis{
		ID: rider, Connected: c.Connections > 0, ConnectedAt: c.ConnectedAt, LastDisconnect: c.Lost, OnShift: status.OnShift(),
		LastMessageAt: c.Heard, Orders: append([]string{}, status.Orders...), Recent: append([]Note{}, c.Notes...),
	}
	slices.Reverse(d.Recent)
	if c.Address.IsValid() {
		d.Address = c.Address.String()
	}
	position, err := s.index.Position(ctx, rider)
	now := time.Now().UnixMilli()
	if position != nil {
		d.Fresh, d.LastFixAge = position.Fresh(now), new(now-position.TS)
	}
	d.Visible = d.OnShift && d.Fresh
	d.Summary = d.summarise(status.Version > 0, now)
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
