package main

import (
	"context"

	"tiffin/broker"
	"tiffin/eta"
	"tiffin/internal/lease"
	"tiffin/internal/wire"
)

func (n *node) addETAs(ctx context.Context, _ *broker.Config) error {
	s := &n.stores
	news := s.bus.Handle("estimates", func(estimates []wire.Estimate) bool {
		n.broker.Estimated(estimates)
		return true
	})
	etas := &eta.Service{DB: s.db, Orders: s.orders, Index: s.index, Roads: n.roads, Tell: news.Tell}
	etas.Live = n.switches.Add("live-etas", "ETAs stay as they last were. Promises and arrivals go on.").On
	n.etas, s.orders.CookTime = etas, etas.CookTime
	etas.Serve(n.routes)
	s.orders.Promise, n.hearers = etas.Promise, append(n.hearers, etas.Changed)
	if n.config.Stores.has("orders") {
		n.jobs = append(n.jobs, func(ctx context.Context) { lease.Hold(ctx, s.db, "eta", etas.Follow) })
	}
	return s.db.Migrate(ctx, "eta", eta.Migrations)
}
