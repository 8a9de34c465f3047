package archive

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"tiffin/internal/database"
)

func TestLagCountsFromTheShardFurthestBehind(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database.DB) {
		r := newRig(t, db, t.TempDir())
		r.journal.renew("two", 2)
		wantSince := func(want int64) {
			t.Helper()
			if got, err := r.furthestBehind(t.Context()); err != nil || got != want {
				t.Fatalf("the lag counts from %d, %v; want %d", got, err, want)
			}
		}
		wantSince(noon)
		r.clock.Add(1000)
		wantSince(noon) // no archiver has ever run
		must(t, r.catchUp(t.Context(), r.journal.shards[0]))
		wantSince(noon)
		r.round()
		r.clock.Add(1000)
		wantSince(noon + 1000)

		r.limits = tiny
		r.append(riderIn(0, 2), entriesFrom(noon, 2*tiny.segment)...)
		must(t, r.catchUp(t.Context(), r.journal.shards[1]))
		_, err := r.archiveSegment(t.Context(), r.journal.shards[0])
		must(t, err)
		wantSince(noon + 1000) // progress is not the end
	})
}

func TestTheGaugeRisesWithNoArchiverAndNoDatabase(t *testing.T) {
	r := newRig(t, sqlite(t), t.TempDir())
	r.config.Every = time.Millisecond
	r.round()
	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	registry := prometheus.NewRegistry()
	registry.MustRegister(lagSeconds)
	awaitLag := func(want float64) {
		for ; ; time.Sleep(time.Millisecond) {
			metrics, err := registry.Gather()
			if must(t, err); metrics[0].GetMetric()[0].GetGauge().GetValue() == want {
				return
			}
		}
	}
	r.clock.Add(90_000)
	watching.Go(func() { r.Watch(ctx) })
	awaitLag(90)
	must(t, r.config.DB.Close())
	r.clock.Add(10_000)
	awaitLag(100)
}
