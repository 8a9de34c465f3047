// Package surge keeps a rush from promising what can't be delivered. One node measures each zone's stress, from demand
// against supply, and moves its levers. Every node answers from that, in memory, whether a restaurant can deliver to an
// address, how soon, and for what surge fee.
package surge

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"tiffin/dispatch"
	"tiffin/eta"
	"tiffin/internal/database"
	"tiffin/internal/live"
	"tiffin/internal/peers"
	"tiffin/internal/periodic"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
	"tiffin/ordersvc/pricing"
)

// Migrations is the schema that the service needs.
//
//go:embed migrations
var Migrations embed.FS

// Config is what the service is built on.
type Config struct {
	Settings
	DB         *database.DB
	Index      live.Index
	Peers      *peers.Bus
	Roads      *roads.Router
	ETAs       *eta.Service
	Now        func() time.Time
	Dispatcher *dispatch.Dispatcher
	Quotes     *pricing.Quotes
}

// Service must be told of every change, through Changed, and must Follow.
type Service struct {
	Config
	view       atomic.Pointer[view]
	refreshing sync.Mutex
	kitchens   kitchens
	overridden peers.Subject[decision, bool]
	rides      map[string]time.Duration // by open order, on the owner
}

// A view is what this node last read.
type view struct {
	picture
	overrides map[Zone]Override
	supplies  *sync.Map // by Zone, worked out when first needed
}

const storeTimeout = 15 * time.Second

// New makes the service, which is calm until it has been refreshed, and has quotes, ETAs and dispatch ask it.
func New(config Config) *Service {
	s := &Service{Config: config}
	s.view.Store(&view{})
	s.overridden = config.Peers.Handle("overrides", s.setOverride)
	s.Quotes.Terms, s.Quotes.Admit, s.ETAs.Wait, s.Dispatcher.Scarce = s.termsOf, s.admit, s.wait, s.scarce
	return s
}

// Follow refreshes the service, and its metrics, until ctx ends.
func (s *Service) Follow(ctx context.Context) {
	var trouble periodic.Trouble
	periodic.Run(ctx, s.every()/4, func() {
		trouble.Report(ctx, "cannot read the zones' stress", s.Refresh(ctx))
		s.measure()
	})
}

// Refresh reads the picture, the overrides, and what has been learned about times.
func (s *Service) Refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return errors.Join(s.reread(ctx), s.kitchens.recount(ctx, s.DB, s.Now()), s.ETAs.Refresh(ctx))
}

func (s *Service) reread(ctx context.Context) (err error) {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	v := *s.view.Load()
	var newer picture
	switch err := s.DB.QueryRowContext(ctx, `SELECT picture FROM surge_picture WHERE at <> $1`, v.At).Scan(database.JSON{Of: &newer}); {
	case err == nil:
		v.picture, v.supplies = newer, &sync.Map{}
	case !errors.Is(err, sql.ErrNoRows):
		return err
	}
	if v.overrides, err = readOverrides(ctx, s.DB, s.Now()); err == nil {
		s.view.Store(&v)
	}
	return err
}

// conditions are all that holds in a zone at one moment.
type conditions struct {
	reading
	supply
	levers
	override *Override
}

func (s *Service) conditions(z Zone, now time.Time) conditions {
	v := s.view.Load()
	c := s.inForce(v, z, now)
	if !v.stale(now.UnixMilli()) {
		known, ok := v.supplies.Load(z)
		if !ok {
			known, _ = v.supplies.LoadOrStore(z, v.supply(z, s.Settings))
		}
		c.supply = known.(supply)
	}
	return c
}

// inForce leaves out the supply, which costs a search.
func (s *Service) inForce(v *view, z Zone, now time.Time) (c conditions) {
	if !v.stale(now.UnixMilli()) {
		c.reading = v.Zones[z]
	}
	c.levers = s.levers(c.Level, c.reading)
	if o, ok := v.overrides[z]; ok && now.UnixMilli() < o.Until {
		c.override, c.levers = new(o), s.levers(o.Level, c.reading)
		c.paused = o.Paused
	}
	return c
}

// forRider is how much longer than usual food will wait for a rider: for one to come from afar, or to be free.
func (c conditions) forRider() time.Duration {
	const (
		whileItCooks = 4000                   // metres
		perMetre     = 240 * time.Millisecond // as the crow flies
	)
	return c.wait + time.Duration(max(0, c.nearest-whileItCooks))*perMetre
}

func (s *Service) wait(pickup wire.Place) time.Duration {
	return s.conditions(ZoneAt(pickup), s.Now()).forRider()
}

func (s *Service) scarce(pickup wire.Place) bool {
	return s.conditions(ZoneAt(pickup), s.Now()).level >= Batch
}

// show saves the owner from reading its own picture back.
func (s *Service) show(p picture) {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	s.view.Store(&view{p, s.view.Load().overrides, &sync.Map{}})
}
