package rush

import (
	"testing"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/database"
	"tiffin/internal/wire"
	"tiffin/ordersvc/checkout"
	"tiffin/ordersvc/payments/sandbox"
	"tiffin/ordersvc/pricing"
)

// The server is never stepped here, so it neither refunds the second payment nor ends the order.
func TestTheOutcomeShowsADoubleChargeAndAStuckOrder(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := database.OpenMemory()
	must(db, err)
	defer db.Close()
	p := &play{
		Seed: 1, Hourly: 5, Restaurants: 1, Demand: 1, ctx: t.Context(),
		agenda: map[time.Duration][]func(){}, known: map[string]wire.Order{},
	}
	p.server, err = newServer(p.ctx, db, Settings{Checkout: checkout.Config{PayWithin: time.Minute}}, p.now, p.hear)
	must(p.server, err)
	p.open()
	c, k := p.customers[0], p.kitchens()[0]
	q, err := p.quotes.Make(p.ctx, c.who(), pricing.Cart{Restaurant: api.ID(k.id), Dropoff: k.at, Items: []pricing.CartItem{{ID: dish, Quantity: 1}}})
	must(q, err)
	o, _, err := p.checkout.Place(p.ctx, c.who(), "key", q.ID)
	must(o, err)
	c.pay(p, o)
	must(p.provider.Pay(p.ctx, c.sessions[0], sandbox.Attempt{}))
	must(p.provider.Pay(p.ctx, c.sessions[0], sandbox.Attempt{Again: true}))
	if out, err := p.outcome(); err != nil || out.Orders != 1 || out.DoubleCharges != 1 || out.Stuck == 0 {
		t.Errorf("%+v, %v", out.Counts, err)
	}
}
