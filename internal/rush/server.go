package rush

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"time"

	"tiffin/dispatch"
	"tiffin/eta"
	"tiffin/internal/database"
	"tiffin/internal/lease"
	"tiffin/internal/live"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
	"tiffin/ordersvc/catalog"
	"tiffin/ordersvc/checkout"
	"tiffin/ordersvc/ledger"
	"tiffin/ordersvc/payments/sandbox"
	"tiffin/ordersvc/pricing"
	"tiffin/surge"
)

// Settings are the server's. The stores and the clock in them are left for Play to fill in.
type Settings struct {
	Surge    surge.Settings
	Dispatch dispatch.Config
	Checkout checkout.Config
	Answer   time.Duration // within which a restaurant must
}

// A server is one node without its listeners, whose loops are stepped by hand.
type server struct {
	db       *database.DB
	index    *live.Memory
	roads    *roads.Router
	orders   *ordersvc.Service
	catalog  *catalog.Catalog
	quotes   *pricing.Quotes
	ledger   *ledger.Ledger
	provider *sandbox.Sandbox
	checkout *checkout.Service
	dispatch *dispatch.Dispatcher
	surge    *surge.Service
	steps    []func(context.Context) error
}

func newServer(ctx context.Context, db *database.DB, set Settings, now func() time.Time, hear func(wire.Change)) (*server, error) {
	for owner, files := range map[string]fs.FS{
		"leases": lease.Migrations, "orders": ordersvc.Migrations, "catalog": catalog.Migrations, "ledger": ledger.Migrations, "eta": eta.Migrations,
		"sandbox": sandbox.Migrations, "checkout": checkout.Migrations, "dispatch": dispatch.Migrations, "surge": surge.Migrations,
	} {
		if err := db.Migrate(ctx, owner, files); err != nil {
			return nil, err
		}
	}
	secret := []byte("it guards nothing, as nobody can connect")
	s := &server{
		db: db, index: &live.Memory{}, roads: roads.Straight(roads.TwoWheeler), orders: ordersvc.New(db),
		catalog: catalog.New(db, "INR", now), ledger: &ledger.Ledger{DB: db, Now: now, Commission: 2000},
	}
	etas := &eta.Service{DB: db, Orders: s.orders, Index: s.index, Roads: s.roads, Tell: func(context.Context, []wire.Estimate) error { return nil }}
	s.orders.Now, s.orders.Promise, s.orders.CookTime, s.orders.AnswerWithin = now, etas.Promise, etas.CookTime, set.Answer
	s.quotes, s.provider = pricing.New(s.catalog, s.roads, secret), sandbox.New(sandbox.Config{DB: db, Secret: secret, Now: now, Deliver: s.webhook})

	c, d := set.Checkout, set.Dispatch
	c.DB, c.Orders, c.Ledger, c.Quotes, c.Provider, c.Workers = db, s.orders, s.ledger, s.quotes, s.provider, 1
	d.DB, d.Orders, d.Index, d.Roads = db, s.orders, s.index, s.roads
	s.checkout, s.dispatch = checkout.New(c), dispatch.New(d)
	s.surge = surge.New(surge.Config{
		Settings: set.Surge, DB: db, Index: s.index, Roads: s.roads, ETAs: etas, Now: now, Dispatcher: s.dispatch, Quotes: s.quotes,
	})
	s.orders.Announce = func(ctx context.Context, changes []wire.Change) (err error) {
		for _, change := range changes {
			err = errors.Join(err, s.index.SetStatus(ctx, change.Riders...))
			for _, tell := range []func(wire.Change){etas.Changed, s.dispatch.Changed, s.surge.Changed, hear} {
				tell(change)
			}
		}
		return err
	}
	l, err := lease.First(ctx, db, "everything")
	s.steps = []func(context.Context) error{
		s.provider.Step, s.checkout.Step, etas.Steps(l),
		func(ctx context.Context) error { return s.dispatch.Step(ctx, l) },
		func(ctx context.Context) error { return s.surge.Step(ctx, l) },
		s.surge.Refresh, s.emptyOutbox,
	}
	return s, err
}

func (s *server) webhook(ctx context.Context, header http.Header, body []byte) error {
	event, err := s.provider.Verify(header, body)
	if err != nil {
		return err
	}
	return s.checkout.Hear(ctx, event)
}

// emptyOutbox stands in for the relay, which has nothing to do where no call dies and there is no Kafka.
func (s *server) emptyOutbox(ctx context.Context) error {
	return s.db.Exec(ctx, `DELETE FROM outbox`)
}
