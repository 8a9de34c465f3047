package ordersvc

import (
	"context"
	"fmt"

	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// A Promiser gives a new order its promise and its first ETA. keep runs in the transaction that creates the order.
type Promiser func(context.Context, wire.Order) (promised wire.Order, keep func(database.Tx) error, err error)

func (s *Service) promise(ctx context.Context, o wire.Order) (wire.Order, func(database.Tx) error, error) {
	if s.Promise == nil {
		return o, func(database.Tx) error { return nil }, nil
	}
	return s.Promise(ctx, o)
}

// Cooking counts the orders, up to a limit, that are being cooked where o is picked up and are due by a time.
func (s *Service) Cooking(ctx context.Context, o wire.Order, dueBy int64, limit int) (int, error) {
	return database.Column[int](s.db.QueryRowContext(ctx, `SELECT count(*) FROM (SELECT 1 FROM orders
		WHERE state = 'ACCEPTED' AND pickup_lat = $1 AND pickup_lon = $2 AND restaurant = $3 AND ready_at <= $4 LIMIT $5) AS cooking`,
		o.Pickup.Lat, o.Pickup.Lon, o.Restaurant, dueBy, limit))
}

// SetETA stores an estimate, unless its order has moved on. It is no move: the version stays, so that no caller's
// event turns stale for it. Call it, and SetArrival, in order of id within a transaction.
func SetETA(ctx context.Context, tx database.Tx, e wire.Estimate) error {
	if err := tx.Lock(ctx, string(orderSubject(e.Order))); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE orders SET eta = $3 WHERE id = $1 AND version = $2`, e.Order, e.Version, e.ETA)
	return err
}

// tracker is who the timeline credits with an arrival.
var tracker = auth.Identity{Role: "tracker", ID: "tiffin"}

// SetArrival stores o.Near, and puts it in the timeline and the outbox, unless the order has moved on or has it already.
// Like an ETA, it leaves the version as it is.
func (s *Service) SetArrival(ctx context.Context, tx database.Tx, o wire.Order) error {
	if err := tx.Lock(ctx, string(orderSubject(o.ID))); err != nil {
		return err
	}
	changed, err := tx.Changed(ctx, `UPDATE orders SET near = $3, near_at = $4
		WHERE id = $1 AND version = $2 AND (near <> $3 OR near_at < assigned_at)`, o.ID, o.Version, o.Near, o.NearAt)
	if err != nil || !changed {
		return err
	}
	e := Event{ID: fmt.Sprint(o.Version), Type: "near_" + string(o.Near)}
	if err := record(ctx, tx, tracker, e, o.NearAt, answer{order: o}); err != nil {
		return err
	}
	return s.post(ctx, tx, subject("arrival "+o.ID), o.Version, wire.Change{Event: e.Type, At: o.NearAt, Order: &o})
}
