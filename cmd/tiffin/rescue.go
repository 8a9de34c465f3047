package main

import (
	"context"
	"errors"
	"time"

	"tiffin/broker"
	"tiffin/internal/wire"
	"tiffin/ordersvc/rescue"
)

type rescueFlags struct {
	RescueFor      time.Duration `env:"TIFFIN_RESCUE_FOR" group:"Money" default:"5m" help:"How long food that was cancelled in a rider's bag is on offer nearby; 0s turns that off."`
	RescueDiscount int64         `env:"TIFFIN_RESCUE_DISCOUNT" group:"Money" default:"50" placeholder:"PERCENT" help:"Taken off the price of that food (default: ${default})."`
}

func (f rescueFlags) check() error {
	if f.RescueFor < 0 || f.RescueFor > 30*time.Minute || f.RescueDiscount < 1 || f.RescueDiscount > 90 {
		return errors.New("--rescue-for must be from 0s to 30m, and --rescue-discount from 1 to 90")
	}
	return nil
}

// addRescue comes after checkout and dispatch, which it adds to. It runs even when off, to end the offers that stand.
func (n *node) addRescue(ctx context.Context, config *broker.Config) error {
	s, flags := &n.stores, n.config.Rescue
	allowed := n.switches.Add("rescue", "Cancelled food is not offered to other customers. What has been ordered can still be paid for.")
	rescues := &rescue.Service{
		DB: s.db, Orders: s.orders, Positions: s.index, Catalog: n.catalog, Quotes: n.quotes, Roads: n.roads, For: flags.RescueFor, Discount: flags.RescueDiscount,
		On: func() bool { return flags.RescueFor > 0 && n.payments != nil && allowed.On() },
	}
	rescues.Serve(n.routes)
	allowed.Guard(n.routes, "GET /v1/rescues", "POST /v1/rescues/{id}/quote")
	s.orders.Effects, n.hearers = append(s.orders.Effects, rescues.Offer), append(n.hearers, rescues.Changed)
	n.checkout.Quotes, n.checkout.Paid = rescues, rescues.Sell
	offers := config.Offers
	config.Offers = func(rider string, to wire.Subscriber) func() {
		stopOffers, stopRescues := offers(rider, to), rescues.Subscribe(rider, to)
		return func() { stopOffers(); stopRescues() }
	}
	if n.config.Stores.has("orders") {
		n.jobs = append(n.jobs, rescues.Run)
	}
	return s.db.Migrate(ctx, "rescue", rescue.Migrations)
}
