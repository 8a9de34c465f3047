package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tiffin/broker"
	"tiffin/ordersvc/checkout"
)

type checkoutFlags struct {
	PayWithin    time.Duration `env:"TIFFIN_PAY_WITHIN" group:"Payments" default:"10m" help:"An order that is not paid for in this time is cancelled."`
	AnswerWithin time.Duration `env:"TIFFIN_ANSWER_WITHIN" group:"Payments" default:"8m" help:"A paid order is cancelled if its restaurant does not answer in this time. The restaurant is reminded after a quarter of it, and agents are told after half."`
	PickupWithin time.Duration `env:"TIFFIN_PICKUP_WITHIN" group:"Payments" default:"1h" help:"A paid order is cancelled if it has no rider this long after its food was due."`
}

func (f checkoutFlags) check() error {
	if min(f.PayWithin, f.AnswerWithin, f.PickupWithin) < time.Second {
		return errors.New("--pay-within, --answer-within and --pickup-within must each be 1s or more")
	}
	return nil
}

// addCheckout runs without a provider too, so that orders which were placed with one still end, and their refunds are kept.
func (n *node) addCheckout(ctx context.Context, _ *broker.Config) error {
	s, flags := &n.stores, n.config.Checkout
	s.orders.AnswerWithin = flags.AnswerWithin
	n.checkout = checkout.New(checkout.Config{
		DB: s.db, Orders: s.orders, Ledger: n.ledger, Quotes: n.quotes, Provider: n.payments,
		PayWithin: flags.PayWithin, PickupWithin: flags.PickupWithin, Workers: 16,
	})
	n.checkout.Serve(n.routes, n.links)
	if n.config.Stores.has("orders") {
		n.jobs = append(n.jobs, n.checkout.Run)
	}
	if err := s.db.Migrate(ctx, "checkout", checkout.Migrations); err != nil {
		return err
	}
	return n.checkProvider(ctx)
}

// checkProvider keeps play money and real money out of one ledger, where each would be paid out, or refunded, as the other.
func (n *node) checkProvider(ctx context.Context) error {
	earlier, err := n.checkout.AnySession(ctx)
	if err != nil || earlier == nil || n.payments == nil {
		return err
	}
	if was, is := moneyOf(earlier.Provider, earlier.Key), moneyOf(n.config.Payments.Provider, razorpaySecret("KEY_ID")); was != is {
		return fmt.Errorf("--payments: this database holds orders made with %s, whose money must not mix with that of %s; use a new --data or --postgres", was, is)
	}
	return nil
}

func moneyOf(provider, key string) string {
	if provider == "razorpay" && strings.HasPrefix(key, testKey) {
		return "razorpay's test mode"
	}
	return provider
}
