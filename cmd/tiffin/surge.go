package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tiffin/broker"
	"tiffin/internal/lease"
	"tiffin/ordersvc/catalog"
	"tiffin/surge"
)

type surgeFlags struct {
	Levers          bool          `env:"TIFFIN_LEVERS" group:"Surge" default:"true" help:"Pull levers where stress is high; --levers=false only shows it."`
	LeversFrom      []float64     `env:"TIFFIN_LEVERS_FROM" group:"Surge" default:"0.6,1.2,1.6,2,2.4" help:"The stress that pulls each: batch, shrink, throttle, fee, promise."`
	StressSmoothing time.Duration `env:"TIFFIN_STRESS_SMOOTHING" hidden:"" default:"3m" help:"How slowly stress follows demand, and the least time before a lever is let go."`
	ShrinkKm        []float64     `env:"TIFFIN_SHRINK_KM" group:"Surge" default:"5,3" help:"The delivery radius when it first shrinks, and at the highest stress."`
	ThrottleAt      int           `env:"TIFFIN_THROTTLE_AT" group:"Surge" default:"8" help:"The most orders in a throttled kitchen that has no limit of its own."`
	MaxSurgeFee     *int64        `env:"TIFFIN_MAX_SURGE_FEE" group:"Surge" placeholder:"N" help:"In minor units (default: --delivery-fee)."`
	LongestPromise  time.Duration `env:"TIFFIN_LONGEST_PROMISE" group:"Surge" default:"75m" help:"At the highest stress, an order that would take longer is refused."`
}

func (f surgeFlags) check() error {
	switch {
	case len(f.LeversFrom) != int(surge.Promise) || !slices.IsSorted(f.LeversFrom) || !(f.LeversFrom[0] > 0):
		return errors.New("--levers-from must be five numbers above 0, none lower than the one before")
	case len(f.ShrinkKm) != 2 || !(0.1 <= f.ShrinkKm[1] && f.ShrinkKm[1] <= f.ShrinkKm[0] && f.ShrinkKm[0] <= 1000):
		return errors.New("--shrink-km must be two numbers from 0.1 to 1000, the larger first")
	case f.StressSmoothing < time.Second || f.StressSmoothing > time.Hour:
		return errors.New("--stress-smoothing must be from 1s to 1h")
	case f.ThrottleAt < 1 || f.LongestPromise <= 0:
		return errors.New("--throttle-at and --longest-promise must be above 0")
	case f.MaxSurgeFee != nil && (*f.MaxSurgeFee < 0 || *f.MaxSurgeFee > catalog.MaxPrice):
		return fmt.Errorf("--max-surge-fee must be from 0 to %d", catalog.MaxPrice)
	}
	return nil
}

func (f surgeFlags) settings(deliveryFee int64, reachKm float64) surge.Settings {
	return surge.Settings{
		Levers: f.Levers, From: [surge.Promise]float64(f.LeversFrom), Smoothing: f.StressSmoothing,
		Widest: f.ShrinkKm[0] * 1000, Narrowest: f.ShrinkKm[1] * 1000, KitchenLimit: f.ThrottleAt,
		MostFee: *cmp.Or(f.MaxSurgeFee, &deliveryFee), LongestPromise: f.LongestPromise, Reach: reachKm * 1000,
	}
}

// addSurge lets every node answer for serviceability. One with the role orders measures stress.
func (n *node) addSurge(ctx context.Context, _ *broker.Config) error {
	s := &n.stores
	if err := s.db.Migrate(ctx, "surge", surge.Migrations); err != nil {
		return err
	}
	zones := surge.New(surge.Config{
		Settings: n.config.Surge.settings(n.quotes.Tariff.BaseFee, n.config.Dispatch.ReachKm), Now: s.orders.Now,
		DB: s.db, Index: s.index, Peers: s.bus, Roads: n.roads, ETAs: n.etas, Dispatcher: n.dispatch, Quotes: n.quotes,
	})
	zones.Serve(n.routes)
	n.hearers, n.jobs = append(n.hearers, zones.Changed), append(n.jobs, zones.Follow)
	if n.config.Stores.has("orders") {
		n.jobs = append(n.jobs, func(ctx context.Context) { lease.Hold(ctx, s.db, "surge", zones.Run) })
	}
	return zones.Refresh(ctx) // so that a node that has just started honours the levers
}
