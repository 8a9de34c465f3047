// Package checkout turns a quote into an order, and sees its money through: the payment, the timers that end an order
// which is left waiting, and refunds. What is still to do is always a row with a time, written in the transaction that
// made it due, so any node carries on after a crash. The provider is called outside transactions, and any call to it
// may be made twice.
package checkout

import (
	"context"
	"embed"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
	"tiffin/ordersvc/ledger"
	"tiffin/ordersvc/payments"
)

// Migrations is checkout's schema. It goes in the orders' database.
//
//go:embed migrations
var Migrations embed.FS

// Config is what checkout needs.
type Config struct {
	DB       *database.DB
	Orders   *ordersvc.Service
	Ledger   *ledger.Ledger
	Quotes   Quotes
	Provider payments.Provider // if nil, no order is placed, and refunds wait

	// Paid, if set, runs in the transaction that has made an order PAID, and may move it on.
	Paid func(context.Context, database.Tx, wire.Order) error
	// Refunded, if set, runs in the transaction that records a refund as made.
	Refunded func(ctx context.Context, tx database.Tx, o wire.Order, r payments.Refund, currency string) error

	PayWithin    time.Duration // from placing
	PickupWithin time.Duration // from when the food is due
	// Workers is how many orders are seen to at once. With 0 or 1, Step does the same thing each time.
	Workers int
}

// Service is checkout. Any number of nodes may run it on one database.
type Service struct{ Config }

// New makes the service, and has it follow every move of an order.
func New(c Config) *Service {
	s := &Service{c}
	c.Orders.Effects = append(c.Orders.Effects, s.follow)
	c.Orders.Charge = ledger.Charge
	return s
}

func (s *Service) now() int64 { return s.Orders.Now().UnixMilli() }

// providerTimeout bounds one call to the provider.
const providerTimeout = 10 * time.Second

// follow does, in the transaction of a move, all that the move makes due.
func (s *Service) follow(ctx context.Context, tx database.Tx, before, after wire.Order) error {
	if after.Bill == nil || before.Version == 0 {
		return nil
	}
	if before.State == after.State {
		return s.Ledger.HandedOver(ctx, tx, before, after)
	}
	if err := s.schedule(ctx, tx, before, after); err != nil {
		return err
	}
	owed, err := s.Ledger.Ended(ctx, tx, before, after)
	if err != nil || owed == 0 {
		return err
	}
	payment, err := paidWith(ctx, tx, after.ID)
	if err != nil {
		return err
	}
	return s.owe(ctx, tx, refund{payment: payment, order: after.ID, amount: owed, currency: after.Bill.Currency})
}

func (s *Service) schedule(ctx context.Context, tx database.Tx, before, after wire.Order) (err error) {
	switch timer := s.nextTimer(after); {
	case before.State == wire.Placed:
		watch := s.now() + s.PayWithin.Milliseconds()
		if after.Unpaid() { // the customer may be paying at this moment
			watch = s.nextCheck(after, s.now())
		}
		_, err = tx.ExecContext(ctx, `UPDATE checkouts SET timer_at = $2, check_at = 0, watch_at = $3 WHERE order_id = $1`, after.ID, timer, watch)
	case timer != s.nextTimer(before):
		_, err = tx.ExecContext(ctx, `UPDATE checkouts SET timer_at = $2 WHERE order_id = $1`, after.ID, timer)
	}
	return err
}
