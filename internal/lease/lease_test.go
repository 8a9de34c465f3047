package lease

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/database/databasetest"
)

// contend starts a node that wants the lease. It sends each term that it gets, and again when that has ended.
func contend(t *testing.T, db *database.DB) (terms <-chan Lease, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	got := make(chan Lease, 100)
	var running sync.WaitGroup
	running.Go(func() {
		Hold(ctx, db, "work", func(ctx context.Context, l Lease) { got <- l; <-ctx.Done(); got <- l })
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return got, stop
}

func nothing(database.Tx) error { return nil }

func init() { TTL = 1200 * time.Millisecond }

func TestAHolderThatHasFrozenIsReplacedAndCanWriteNoMore(t *testing.T) {
	databasetest.Each(t, Migrations, func(t *testing.T, db *database.DB) {
		frozen := Lease{db, "work", 1}
		if err := errors.Join(frozen.take(t.Context(), state{}), frozen.Write(t.Context(), nothing)); err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		terms, _ := contend(t, db)
		successor := <-terms
		if time.Since(start) < TTL {
			t.Error("the lease was taken before it had run out")
		}
		err := frozen.Write(t.Context(), func(database.Tx) error { t.Error("the old holder got to write"); return nil })
		if !errors.Is(err, ErrLost) || successor.Write(t.Context(), nothing) != nil {
			t.Errorf("the old holder got %v, or the new one can't write", err)
		}
	})
}

func TestOfManyWhoTakeALeaseAtOnceOneGetsIt(t *testing.T) {
	databasetest.Each(t, Migrations, func(t *testing.T, db *database.DB) {
		for _, from := range []state{{}, {1, 1}, {2, 1}} {
			results := make(chan error)
			for range 8 {
				go func() { results <- Lease{db, "work", from.term + 1}.take(t.Context(), from) }()
			}
			var winners int
			for range 8 {
				if !errors.Is(<-results, ErrLost) {
					winners++
				}
			}
			if winners != 1 {
				t.Fatalf("from %v, %d got it", from, winners)
			}
		}
	})
}

func TestWorkStopsWhenItsLeaseIsLostAndALeaseIsGivenUpAtTheEnd(t *testing.T) {
	databasetest.Each(t, Migrations, func(t *testing.T, db *database.DB) {
		terms, stop := contend(t, db)
		first := <-terms
		if err := first.set(t.Context(), `UPDATE leases SET term = term + 1 WHERE name = $1 AND term = $2`); err != nil {
			t.Fatal(err)
		}
		ended, again := <-terms, <-terms
		if ended.term != first.term || again.term != first.term+2 {
			t.Fatalf("the terms were %d, %d and %d", first.term, ended.term, again.term)
		}
		stop()
		if s, err := read(t.Context(), db, "work"); s != (state{again.term, 0}) {
			t.Fatalf("it was left as %v (%v)", s, err)
		}
	})
}
