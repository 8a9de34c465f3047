//go:build unix

package dispatch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tiffin/dispatch/planner"
	"tiffin/internal/cpu"
	"tiffin/internal/database"
	"tiffin/internal/database/databasetest"
	"tiffin/internal/lease"
	"tiffin/internal/live"
	"tiffin/internal/need"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

func clusterRig(t testing.TB) *rig {
	client, err := live.DialRedis(need.Redis(t).URL)
	must(t, err)
	return newRig(t, databasetest.Postgres(t, need.Database(t)), func(orders *ordersvc.Service) live.Index {
		index := live.NewRedis(client, orders)
		t.Cleanup(func() { index.Close(); client.Close() })
		return index
	})
}

// BenchmarkRound times a whole round, from the first query to the last offer, in a city 30 km across with 500
// restaurants, 2,000 waiting orders and 10,000 riders, a third of them delivering; and in ten times that. Food is ready
// within 20 minutes, and no offer is out yet, so a round makes hundreds where a usual one makes a few.
func BenchmarkRound(b *testing.B) {
	for _, stores := range []struct {
		name string
		rig  func(testing.TB) *rig
	}{{"embedded", embeddedRig}, {"cluster", clusterRig}} {
		for _, scale := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dx", stores.name, scale), func(b *testing.B) {
				r := stores.rig(b)
				r.populate(scale)
				ctx, done := context.WithCancel(b.Context())
				lease.Hold(ctx, r.DB, "region", func(ctx context.Context, l lease.Lease) {
					defer done()
					r.measure(ctx, b, l)
				})
			})
		}
	}
}

func (r *rig) measure(ctx context.Context, b *testing.B, l lease.Lease) {
	var used time.Duration
	var offers int64
	for b.Loop() {
		b.StopTimer()
		r.watch.next = time.Time{} // so that every round also looks for silent riders
		r.sendFixes()
		must(b, r.Index.Flush(ctx))
		b.StartTimer()
		before := cpu.Used()
		must(b, r.Step(ctx, l))
		used += cpu.Used() - before
		b.StopTimer()
		must(b, r.DB.Write(ctx, func(tx database.Tx) error {
			result, err := tx.ExecContext(ctx, `DELETE FROM offers`)
			if err == nil {
				offers, err = result.RowsAffected()
			}
			return err
		}))
		b.StartTimer()
	}
	b.ReportMetric(used.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(offers), "offers/op")
}

// populate writes rows itself, since a transaction for each would take many minutes.
func (r *rig) populate(scale int) {
	random, city, side := rand.New(rand.NewPCG(1, 2)), planeAt(kitchen), 30_000*math.Sqrt(float64(scale))
	near := func(at wire.Place, side float64) wire.Place {
		p := city.point(at)
		return city.place(planner.Point{X: p.X + (random.Float64()-0.5)*side, Y: p.Y + (random.Float64()-0.5)*side})
	}
	var riders, orders []string
	now := time.Now().UnixMilli()
	order := func(state wire.State, rider string, from, to wire.Place, ready int64) {
		orders = append(orders, fmt.Sprintf(`('o%d', '%s', 1, 'c', '', '%s', %f, %f, %f, %f, %d, 0, %d, 0, 0, '', 0, '', 0, TRUE)`,
			len(orders), state, rider, from.Lat, from.Lon, to.Lat, to.Lon, ready, now))
	}
	for i := range 10_000 * scale {
		id, at := fmt.Sprint("r", i), near(kitchen, side)
		riders = append(riders, fmt.Sprintf(`('%s', 1, TRUE, '[{"start": %d}]')`, id, now))
		if r.phones[id] = at; i%3 == 0 {
			order(wire.PickedUp, id, near(at, 3000), near(at, 3000), now)
		}
	}
	restaurants := make([]wire.Place, 500*scale)
	for i := range restaurants {
		restaurants[i] = near(kitchen, side)
	}
	for range 2000 * scale {
		pickup := restaurants[random.IntN(len(restaurants))]
		order(wire.Accepted, "", pickup, near(pickup, 6000), now+random.Int64N(20*60_000))
	}
	ctx := r.t.Context()
	for table, rows := range map[string][]string{
		`riders (id, version, on_shift, shifts)`: riders,
		`orders (id, state, version, customer, restaurant, rider, pickup_lat, pickup_lon, dropoff_lat, dropoff_lon, ready_at,
			assigned_at, placed_at, promised_at, eta, near, near_at, trip, stop, is_open)`: orders,
	} {
		for some := range slices.Chunk(rows, 5000) {
			must(r.t, r.DB.Write(ctx, func(tx database.Tx) error {
				_, err := tx.ExecContext(ctx, `INSERT INTO `+table+` VALUES `+strings.Join(some, ", "))
				return err
			}))
		}
	}
	active, err := r.Orders.Active(ctx)
	must(r.t, errors.Join(err, r.Index.SetStatus(ctx, active...)))
}
