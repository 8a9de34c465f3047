package ordersvc

import (
	"cmp"
	"context"
	"fmt"

	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// These stand in the timeline for what the server does by itself.
var (
	server = auth.Identity{Role: "server", ID: "tiffin"}
	timer  = auth.Identity{Role: "timer", ID: "tiffin"}
)

// Transact locks some orders, which need not exist yet, and runs a transaction. It returns once what that did to them is
// visible. Read, Move and Notify are for use inside it.
func (s *Service) Transact(ctx context.Context, orders []string, change func(database.Tx) error) error {
	subjects := make([]subject, len(orders))
	for i, id := range orders {
		subjects[i] = orderSubject(id)
	}
	return s.writeAll(ctx, subjects, change)
}

// Place creates an order that waits for its payment, from one with a new id, its parties, places and bill. A promise that
// it already has is kept. admit runs first in the transaction, and its error leaves nothing behind.
func (s *Service) Place(ctx context.Context, who auth.Identity, o wire.Order, admit func(database.Tx, wire.Order) error) (wire.Order, error) {
	o.State, o.Version, o.PlacedAt = wire.Placed, 1, s.Now().UnixMilli()
	quoted := o.PromisedAt
	o, keep, err := s.promise(ctx, o)
	if err != nil {
		return o, err
	}
	o.PromisedAt = cmp.Or(quoted, o.PromisedAt)
	change := wire.Change{Event: "place", At: o.PlacedAt, Order: &o}
	err = s.db.Write(ctx, func(tx database.Tx) error {
		if err := tx.Lock(ctx, string(orderSubject(o.ID))); err != nil {
			return err
		}
		if err := admit(tx, o); err != nil {
			return err
		}
		if err := keep(tx); err != nil {
			return err
		}
		if err := s.saveOrder(ctx, tx, change, wire.Order{}); err != nil {
			return err
		}
		return record(ctx, tx, who, Event{Type: "place"}, o.PlacedAt, answer{order: o})
	})
	if err != nil {
		return o, err
	}
	return o, s.Announce(ctx, []wire.Change{change}) // the outbox holds nothing earlier about it
}

// Move makes a move of the server's own, which may be any in the table ("pay" too) and have any cause. o must have been
// read in this transaction. If the table refuses, moved is false and nothing is written.
func (s *Service) Move(ctx context.Context, tx database.Tx, o wire.Order, e Event) (after wire.Order, moved bool, err error) {
	return s.moveAs(ctx, tx, server, o, e)
}

func (s *Service) moveAs(ctx context.Context, tx database.Tx, who auth.Identity, o wire.Order, e Event) (wire.Order, bool, error) {
	now := s.Now().UnixMilli()
	a, err := s.judge(ctx, tx, o, e, now)
	if err != nil || a.refusal != "" {
		return o, false, err
	}
	if err := s.saveOrder(ctx, tx, wire.Change{Event: e.Type, At: now, Order: &a.order}, o); err != nil {
		return o, false, err
	}
	e.ID = fmt.Sprint(a.order.Version)
	return a.order, true, record(ctx, tx, who, e, now, a)
}

// A Notice is news of an order that is no move.
type Notice string

// The notices.
const (
	Remind   Notice = "remind"   // the restaurant, which has not answered
	Escalate Notice = "escalate" // to an agent
)

// Notify stores a notice on an order that has not had it, and puts it in the timeline and the outbox. The version stays,
// so that the kitchen's answer does not turn stale for it.
func (s *Service) Notify(ctx context.Context, tx database.Tx, o wire.Order, notice Notice) (wire.Order, error) {
	now, at := s.Now().UnixMilli(), &o.RemindedAt
	if notice == Escalate {
		at = &o.EscalatedAt
	}
	if *at != 0 {
		return o, nil
	}
	*at = now
	if _, err := tx.ExecContext(ctx, `UPDATE orders SET reminded_at = $2, escalated_at = $3 WHERE id = $1`, o.ID, o.RemindedAt, o.EscalatedAt); err != nil {
		return o, err
	}
	if err := record(ctx, tx, timer, Event{ID: string(notice), Type: string(notice)}, now, answer{order: o}); err != nil {
		return o, err
	}
	return o, s.post(ctx, tx, subject(string(notice)+" "+o.ID), o.Version, wire.Change{Event: string(notice), At: now, Order: &o})
}
