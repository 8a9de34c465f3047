package ordersvc

import (
	"cmp"
	"context"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// A Step is one move in an order's timeline.
type Step struct {
	ID      string     `json:"id,omitempty" doc:"The event's id."`
	Type    string     `json:"type" doc:"import, place, pay, rescue, resequence, near_pickup, near_dropoff, remind, escalate, or the event's type."`
	At      int64      `json:"at"`
	Role    auth.Role  `json:"role"`
	By      string     `json:"by"`
	Version int64      `json:"version"`
	State   wire.State `json:"state"`
	Rider   string     `json:"rider,omitempty"`

	FromDoor *int64 `json:"from_door_m,omitempty" doc:"For deliver: how far the rider was from the drop-off. Left out if there was no position within 30 s of that time."`
}

// Timeline returns the moves that an order has made, first to last.
func (s *Service) Timeline(ctx context.Context, id string) ([]Step, error) {
	steps, err := database.All(ctx, s.db, func(row database.Row) (step Step, err error) {
		var o wire.Order
		err = row.Scan(&step.ID, &step.Type, &step.At, &step.Role, &step.By, database.JSON{Of: &o}, &step.FromDoor)
		step.Version, step.State, step.Rider = o.Version, o.State, o.Rider
		return step, err
	}, `SELECT id, type, at, role, actor, answer, from_door FROM events WHERE order_id = $1 AND refusal = '' ORDER BY version, role IN ('tracker', 'timer'), at`, id)
	if err == nil && len(steps) == 0 {
		err = errNoOrder
	}
	return steps, err
}

// fromDoor is how far an order's rider was from its drop-off at a time, or nil if that is not known. A delivery is never
// refused for it, since GPS fails indoors, addresses are wrong, and taps come late: it is for support to weigh.
func (r routes) fromDoor(ctx context.Context, who auth.Identity, id string, at int64) *int64 {
	o, err := r.OrderFor(ctx, who, id)
	if err != nil || o.State != wire.PickedUp {
		return nil
	}
	position := Locate(ctx, r.positions, o.Rider)
	if at = cmp.Or(at, r.Now().UnixMilli()); position == nil || max(at-position.TS, position.TS-at) >= wire.FreshFor {
		return nil
	}
	return new(int64(position.MetresTo(o.Dropoff)))
}

// Locate returns nil if the live index can't say soon: a move must not fail, or wait long, for want of a position.
func Locate(ctx context.Context, positions Positions, rider string) *wire.Fix {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	position, _ := positions.Position(ctx, rider)
	return position
}
