package ordersvc

import (
	"context"
	"net/http"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// An Import is an order that the operator's own system took, and was paid for.
type Import struct {
	Customer   api.ID     `json:"customer" minLength:"1"`
	Restaurant api.ID     `json:"restaurant,omitempty" doc:"Lets that restaurant see the order and mark it ready."`
	Rider      api.ID     `json:"rider,omitempty"`
	Pickup     wire.Place `json:"pickup"`
	Dropoff    wire.Place `json:"dropoff"`
	ReadyAt    api.Millis `json:"ready_at,omitempty" minimum:"0"`
}

// Import creates an order, or returns the one that the same import created before, as it is now.
func (s *Service) Import(ctx context.Context, who auth.Identity, id string, in Import) (o wire.Order, created bool, err error) {
	if in.Pickup == (wire.Place{}) || in.Dropoff == (wire.Place{}) {
		return o, false, api.Fail(http.StatusUnprocessableEntity, "pickup or dropoff is at 0, 0, which is what a failed address lookup gives")
	}
	now := s.Now().UnixMilli()
	if int64(in.ReadyAt) > s.Now().AddDate(1, 0, 0).UnixMilli() {
		return o, false, api.Fail(http.StatusUnprocessableEntity, "ready_at is over a year ahead; send epoch milliseconds")
	}
	asked := wire.Order{
		ID: id, State: wire.Accepted, Version: 1, Customer: string(in.Customer), Restaurant: string(in.Restaurant),
		Rider: string(in.Rider), Pickup: in.Pickup, Dropoff: in.Dropoff, ReadyAt: int64(in.ReadyAt), PlacedAt: now,
	}
	if asked.Rider != "" {
		asked.AssignedAt = now
	}
	promised, keep, err := s.promise(ctx, asked)
	if err != nil {
		return o, false, err
	}
	err = s.write(ctx, orderSubject(id), func(tx database.Tx) (err error) {
		if o, err = Read(ctx, tx, id); err != nil {
			return err
		}
		if o.Version > 0 {
			return checkRepeat(ctx, tx, o, asked)
		}
		o, created = promised, true
		if err := keep(tx); err != nil {
			return err
		}
		if err := s.saveOrder(ctx, tx, wire.Change{Event: "import", At: now, Order: &o}, wire.Order{}); err != nil {
			return err
		}
		return record(ctx, tx, who, Event{Type: "import"}, now, answer{order: o})
	})
	return o, created, err
}

// checkRepeat refuses an import that differs from the one that created o: answering 200 would lose an order.
func checkRepeat(ctx context.Context, tx database.Tx, o, asked wire.Order) error {
	problem := api.Conflict("exists", "an order with this id was placed, or imported with other details")
	if problem.Order = &o; o.Bill != nil {
		return problem
	}
	var first wire.Order
	err := tx.QueryRowContext(ctx, `SELECT answer FROM events WHERE order_id = $1 AND type = 'import'`, o.ID).Scan(database.JSON{Of: &first})
	first.PromisedAt, first.ETA = 0, 0
	if asked.PlacedAt, asked.AssignedAt = first.PlacedAt, first.AssignedAt; err != nil || asked == first {
		return err
	}
	return problem
}
