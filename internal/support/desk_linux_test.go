package support

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/cpu"
	"tiffin/internal/database"
	"tiffin/internal/live"
	"tiffin/ordersvc"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// crowded has so many open orders on SQLite, each with a silent rider of its own. The lower its number, the older.
func crowded(t testing.TB, orders int) *Desk {
	db, err := database.OpenSQLite(filepath.Join(t.TempDir(), "test.db"))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	must(t, db.Migrate(t.Context(), "orders", ordersvc.Migrations))
	must(t, db.Write(t.Context(), func(tx database.Tx) error {
		_, err := tx.ExecContext(t.Context(), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
			INSERT INTO orders (id, state, version, customer, restaurant, rider, pickup_lat, pickup_lon, dropoff_lat, dropoff_lon,
				ready_at, assigned_at, placed_at, promised_at, eta, near, near_at, trip, stop, is_open,
				bill, cause, paid_at, answer_by, reminded_at, escalated_at)
			SELECT 'order-' || i, 'PICKED_UP', 2, 'c', '', 'rider-' || i, 1, 1, 2, 2, 0, $2 + i, $2 + i, 0, 0, '', 0, '', 0, TRUE,
				'null', '', 0, 0, 0, 0 FROM n`,
			orders, time.Now().Add(-10*time.Minute).UnixMilli())
		if err == nil {
			_, err = tx.ExecContext(t.Context(), `INSERT INTO riders (id, version, on_shift, shifts) SELECT rider, 1, TRUE, '[]' FROM orders`)
		}
		return err
	}))
	none := func(context.Context) (map[string]string, error) { return nil, nil }
	return &Desk{Orders: ordersvc.New(db), Index: new(live.Memory), Snags: none, LateAfter: time.Hour}
}

func TestAListHoldsItsOldestAndCountsThemAll(t *testing.T) {
	answer, err := crowded(t, 2500).getAttention(t.Context(), auth.Identity{}, nil)
	must(t, err)
	silent := answer.Body.Silent
	if silent.Total != 2500 || len(silent.Orders) != 100 {
		t.Fatalf("%d of %d are listed", len(silent.Orders), silent.Total)
	}
	for i, c := range silent.Orders {
		if c.ID != fmt.Sprint("order-", i+1) || c.Customer != "c" {
			t.Fatalf("number %d is %+v", i, c)
		}
	}
}

func cpuMillis() float64 { return cpu.Used().Seconds() * 1000 }

func BenchmarkDesk(b *testing.B) {
	for _, orders := range []int{9000, 100_000} {
		d := crowded(b, orders)
		for name, call := range map[string]func() error{
			"attention": func() error { _, _, err := d.review(b.Context(), time.Now().UnixMilli()); return err },
			"search":    func() error { _, err := d.search(b.Context(), auth.Identity{}, &query{"er-1"}); return err },
		} {
			b.Run(fmt.Sprint(name, "/", orders), func(b *testing.B) {
				b.ReportAllocs()
				start := cpuMillis()
				for b.Loop() {
					must(b, call())
				}
				b.ReportMetric((cpuMillis()-start)/float64(b.N), "cpu-ms")
			})
		}
	}
}
