package main

import (
	"context"
	"errors"
	"time"

	"tiffin/broker"
	"tiffin/dispatch"
	"tiffin/dispatch/planner"
)

type dispatchFlags struct {
	DispatchEvery time.Duration `env:"TIFFIN_DISPATCH_EVERY" hidden:"" default:"2s" help:"Time between rounds."`
	OfferFor      time.Duration `env:"TIFFIN_OFFER_FOR" group:"Dispatch" default:"20s" help:"Time for a rider to answer an offer."`
	SilentAfter   time.Duration `env:"TIFFIN_SILENT_AFTER" group:"Dispatch" default:"1m" help:"An order goes to another if its rider sends nothing for this long before pickup."`
	ReachKm       float64       `env:"TIFFIN_REACH_KM" group:"Dispatch" default:"15" help:"Nobody further than this from a pickup is offered it."`
	PickupTime    time.Duration `env:"TIFFIN_PICKUP_TIME" group:"Dispatch" default:"2m" help:"Time to park, collect food that is ready, and leave."`
	DropoffTime   time.Duration `env:"TIFFIN_DROPOFF_TIME" group:"Dispatch" default:"2m" help:"The same at each door."`
	Bag           int           `env:"TIFFIN_BAG" group:"Dispatch" default:"3" help:"The most orders in one trip."`
}

func (f dispatchFlags) check() error {
	switch {
	case f.DispatchEvery <= 0 || f.OfferFor <= 0 || f.SilentAfter <= 0:
		return errors.New("--dispatch-every, --offer-for and --silent-after must be above 0")
	case f.PickupTime < 0 || f.DropoffTime < 0:
		return errors.New("--pickup-time and --dropoff-time can't be negative")
	case !(0.1 <= f.ReachKm && f.ReachKm <= 100):
		return errors.New("--reach-km must be from 0.1 to 100")
	case f.Bag < 1 || f.Bag > 6:
		return errors.New("--bag must be from 1 to 6")
	}
	return nil
}

// config lacks the stores and the roads.
func (f dispatchFlags) config() dispatch.Config {
	params := planner.Defaults()
	params.PickupService, params.DropoffService, params.Capacity = f.PickupTime, f.DropoffTime, f.Bag
	return dispatch.Config{Params: params, Every: f.DispatchEvery, OfferFor: f.OfferFor, SilentAfter: f.SilentAfter, Reach: f.ReachKm * 1000}
}

// addDispatch lets every node deliver offers and take answers. Those with the role also make them.
func (n *node) addDispatch(ctx context.Context, config *broker.Config) error {
	s, c := &n.stores, n.config.Dispatch.config()
	c.DB, c.Orders, c.Index, c.Peers, c.Roads = s.db, s.orders, s.index, s.bus, n.roads
	d := dispatch.New(c)
	n.dispatch, config.Offers = d, d.Subscribe
	d.Serve(n.routes)
	if n.config.Stores.has("dispatch") {
		n.hearers, n.jobs = append(n.hearers, d.Changed), append(n.jobs, d.Run)
	}
	return s.db.Migrate(ctx, "dispatch", dispatch.Migrations)
}
