package main

import (
	"context"
	"errors"
	"time"

	"tiffin/broker"
	"tiffin/ordersvc/checkout"
)

type checkoutFlags struct {
	PayWithin    time.Duration `env:"TIFFIN_PAY_WITHIN" group:"Payments" default:"10m" help:"An order that is not paid for in this time is cancelled."`
	AnswerWithin time.Duration `env:"TIFFIN_ANSWER_WITHIN" group:"Payments" default:"8m" help:"A paid order is cancelled if its restaurant does not answer in this time. The restaurant is reminded after a quarter of it, and agents are told after half."`
	PickupWithin time.Duration `env:"TIFFIN_PICKUP_WITHIN" group:"Payments" default:"1h" help:"A paid order is cancelled if it has no rider this long after its food was due."`
}

// addCheckout runs without a provider too, so that orders which were placed with one still end, and their refunds are kept.
func (n *node) addCheckout(ctx context.Context, _ *broker.Config) error {
	s, flags := &n.stores, n.config.Checkout
	if min(flags.PayWithin, flags.AnswerWithin, flags.PickupWithin) < time.Second {
		return errors.New("--pay-within, --answer-within and --pickup-within must each be 1s or more")
	}
	s.orders.AnswerWithin = flags.AnswerWithin
	n.checkout = checkout.New(checkout.Config{
		DB: s.db, Orders: s.orders, Ledger: n.ledger, Quotes: n.quotes, Provider: n.payments,
		PayWithin: flags.PayWithin, PickupWithin: flags.PickupWithin, Workers: 16,
	})
	n.checkout.Serve(n.routes, n.links)
	if n.config.Stores.has("orders") {
		n.jobs = append(n.jobs, n.checkout.Run)
	}
	return s.db.Migrate(ctx, "checkout", checkout.Migrations)
}
