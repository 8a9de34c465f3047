// Package dispatch finds riders for orders. Every few seconds it surveys what is waiting, has the planner match each
// region, and offers riders the trips whose moment has come. All that matters is in the database, so any node can take
// an answer, and any dispatcher can take over a region.
package dispatch

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"tiffin/dispatch/planner"
	"tiffin/internal/database"
	"tiffin/internal/lease"
	"tiffin/internal/live"
	"tiffin/internal/peers"
	"tiffin/internal/periodic"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

// Config is what a dispatcher is built on.
type Config struct {
	DB     *database.DB
	Orders *ordersvc.Service
	Index  live.Index
	Peers  *peers.Bus
	Roads  *roads.Router
	Posted func(context.Context, database.Tx, News) error // runs in the transaction that makes or closes an offer; may be nil

	Every       time.Duration // between rounds
	OfferFor    time.Duration
	SilentAfter time.Duration // for which a rider may send nothing before their order is offered to others
	Reach       float64       // metres from a pickup, beyond which nobody is offered it
	Params      planner.Params
	Scarce      func(pickup wire.Place) bool // whether riders are so short there that bags should be fuller; may be nil
}

const (
	storeTimeout = 10 * time.Second
	roundTimeout = time.Minute
	keepOffers   = 7 * 24 * time.Hour
	keepLease    = time.Minute // after a region's last order, since the next is likely to come
)

// A Dispatcher serves offers, and while Run runs it makes them. It must be told of every change, through Changed.
type Dispatcher struct {
	Config
	inboxes inboxes
	mail    peers.Subject[[]letter, bool]
	memory  memory
	demand  demand
	missed  missed
	watch   watch
	logs    rate.Sometimes
}

// New makes a dispatcher.
func New(config Config) *Dispatcher {
	if config.Params.Reach = config.Reach; config.Scarce == nil {
		config.Scarce = func(wire.Place) bool { return false }
	}
	d := &Dispatcher{
		Config: config, inboxes: inboxes{of: map[string][]*inbox{}, now: config.Orders.Now}, memory: newMemory(config.Orders.Now()),
		logs: rate.Sometimes{Interval: time.Minute},
	}
	d.mail = config.Peers.Handle("offers", d.inboxes.deliver)
	return d
}

// Run dispatches until ctx ends.
func (d *Dispatcher) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		periodic.Run(ctx, time.Hour, func() { d.report(ctx, prune(ctx, d.DB, d.Orders.Now().Add(-keepOffers).UnixMilli())) })
	})
	seats := map[string]*seat{} // by region
	periodic.Run(ctx, d.Every, func() {
		s, err := d.survey(ctx)
		if d.report(ctx, err); err != nil {
			return
		}
		for _, r := range regionsOf(s.waiting, d.Reach) {
			if seats[r.name] == nil {
				seats[r.name] = d.takeSeat(ctx, r.name, &running)
			}
			seats[r.name].hand(&round{Dispatcher: d, survey: s, region: r})
		}
		for name, seat := range seats {
			if s.began.Sub(seat.needed) > keepLease {
				seat.close()
				delete(seats, name)
			}
		}
	})
}

// Step plays one round of every region under one lease, for a caller that keeps the time itself in place of Run.
func (d *Dispatcher) Step(ctx context.Context, l lease.Lease) error {
	s, err := d.survey(ctx)
	if err != nil {
		return err
	}
	for _, r := range regionsOf(s.waiting, d.Reach) {
		err = errors.Join(err, (&round{Dispatcher: d, survey: s, region: r}).play(ctx, l))
	}
	return err
}

func (d *Dispatcher) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, lease.ErrLost) {
		failures.Inc()
		d.logs.Do(func() { slog.Error("dispatch failed, and will try again", "error", err) })
	}
}
