package dispatch

import (
	"context"
	"crypto/rand"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tiffin/dispatch/planner"
	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/lease"
	"tiffin/internal/live"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

var (
	backend = auth.Identity{Role: auth.Service, ID: "backend"}
	kitchen = wire.Place{Lat: 17.71, Lon: 83.30}
)

func north(metres float64) wire.Place {
	return wire.Place{Lat: kitchen.Lat + metres/wire.MetresPerDegree, Lon: kitchen.Lon}
}

// A rig is a dispatcher with the server's defaults, and phones that stay where they are put.
type rig struct {
	*Dispatcher
	t      testing.TB
	phones map[string]wire.Place
	stop   func()
}

func newRig(t testing.TB, db *database.DB, index func(*ordersvc.Service) live.Index) *rig {
	t.Cleanup(func() { db.Close() })
	for owner, files := range map[string]fs.FS{"leases": lease.Migrations, "orders": ordersvc.Migrations, "dispatch": Migrations} {
		must(t, db.Migrate(t.Context(), owner, files))
	}
	orders, params := ordersvc.New(db), planner.Defaults()
	params.PickupService, params.DropoffService = 2*time.Minute, 2*time.Minute
	r := &rig{t: t, phones: map[string]wire.Place{}, Dispatcher: New(Config{
		DB: db, Orders: orders, Index: index(orders), Roads: roads.Straight(roads.TwoWheeler), Params: params,
		Every: 2 * time.Second, OfferFor: 20 * time.Second, SilentAfter: time.Minute, Reach: 15_000,
	})}
	orders.Announce = func(ctx context.Context, changes []wire.Change) error {
		for _, change := range changes {
			r.Changed(change)
			if err := r.Index.SetStatus(ctx, change.Riders...); err != nil {
				return err
			}
		}
		return db.Write(ctx, func(tx database.Tx) error { // as the relay would
			_, err := tx.ExecContext(ctx, `DELETE FROM outbox`)
			return err
		})
	}
	return r
}

func embeddedRig(t testing.TB) *rig {
	db, err := database.OpenSQLite(filepath.Join(t.TempDir(), "test.db"))
	must(t, err)
	return newRig(t, db, func(*ordersvc.Service) live.Index { return &live.Memory{} })
}

func init() { lease.TTL = 10 * time.Minute } // each renewal is a sync to a real disk

// simulate runs a test on a clock that jumps, with dispatch running.
func simulate(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := embeddedRig(t)
		r.start()
		defer func() { r.stop() }()
		test(t, r)
	})
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan struct{})
	go func() { r.Run(ctx); close(done) }()
	r.stop = func() { cancel(); <-done }
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) sendFixes() {
	for id, at := range r.phones {
		r.Index.Move(id, wire.Fix{TS: time.Now().UnixMilli(), Place: at})
	}
}

func (r *rig) pass(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); synctest.Wait() {
		r.sendFixes()
		time.Sleep(time.Second)
	}
}

func (r *rig) shift(rider string, on bool) {
	_, err := r.Orders.SetShift(r.t.Context(), rider, on, 0)
	must(r.t, err)
}

func (r *rig) hire(rider string, at wire.Place) {
	r.shift(rider, true)
	r.phones[rider] = at
	r.sendFixes()
}

// place imports an order from the kitchen, unless it says otherwise.
func (r *rig) place(id string, in ordersvc.Import) {
	if in.Customer = "c1"; in.Pickup == (wire.Place{}) {
		in.Pickup = kitchen
	}
	if in.Dropoff == (wire.Place{}) {
		in.Dropoff = wire.Place{Lat: in.Pickup.Lat - 0.02, Lon: in.Pickup.Lon}
	}
	_, _, err := r.Orders.Import(r.t.Context(), backend, id, in)
	must(r.t, err)
}

func in(d time.Duration) api.Millis { return api.Millis(time.Now().Add(d).UnixMilli()) }

func (r *rig) move(order, event string) {
	r.t.Helper()
	_, err := r.Orders.Apply(r.t.Context(), backend, order, ordersvc.Event{ID: rand.Text(), Type: event})
	must(r.t, err)
}

func (r *rig) order(id string) wire.Order {
	o, err := r.Orders.Order(r.t.Context(), id)
	must(r.t, err)
	return o
}

// await passes time until the rider has an offer.
func (r *rig) await(rider string, within time.Duration) Offer {
	r.t.Helper()
	for end := time.Now().Add(within); !time.Now().After(end); r.pass(time.Second) {
		offers, err := r.openOffers(r.t.Context(), rider)
		if must(r.t, err); len(offers) > 0 {
			return offers[0]
		}
	}
	r.t.Fatalf("%s had no offer within %v", rider, within)
	return Offer{}
}

const soon = 4 * time.Second

func (r *rig) reply(o Offer, outcome Outcome) {
	r.t.Helper()
	_, err := r.Answer(r.t.Context(), backend, o.ID, outcome == accepted)
	must(r.t, err)
}

func (r *rig) account(order string) Account {
	a, err := r.getAccount(r.t.Context(), backend, &api.Path{ID: api.ID(order)})
	must(r.t, err)
	return a.Body
}

// expect checks an order's offers, each as "rider outcome", and who has it.
func (r *rig) expect(order, story, rider string) {
	r.t.Helper()
	var steps []string
	for _, o := range r.account(order).Offers {
		steps = append(steps, o.Rider+" "+string(o.Outcome))
	}
	if got, with := strings.Join(steps, ", "), r.order(order).Rider; got != story || with != rider {
		r.t.Fatalf("%s went %q and is with %q; wanted %q and %q", order, got, with, story, rider)
	}
}
