package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/journal"
	"tiffin/internal/wire"
)

func TestACrashAtEachStepLosesAndLeavesNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database.DB) {
		r := newRig(t, db, t.TempDir())
		r.limits = limits{segment: 4, file: 100, group: 3, fanIn: 3}
		for step, crashed := 1, true; crashed; step++ {
			hour := r.now() - hourMillis*2
			entries := entriesFrom(hour, 6)
			r.append("a", entries...)
			must(t, r.Erase(t.Context(), "a", hour))
			w := r.hooked(crashAt(step))
			crashed = errors.Join(w.catchUpAll(t.Context()), w.tidy(t.Context())) != nil
			r.wantHistory("a", entries[1:]...)

			r.round()
			r.wantHistory("a", entries[1:]...)
			if names := r.names(); len(names) != 1 || len(r.rowsOf(names[0])) != 5 {
				t.Fatalf("after a crash at step %d, the folder holds %v", step, names)
			}
			r.clock.Add(hourMillis)
		}
	})
}

func TestHistoryIsWholeWhileTheArchiverRuns(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database.DB) {
		ctx, stop := context.WithCancel(t.Context())
		j, err := journal.OpenSQLite(ctx, filepath.Join(t.TempDir(), "journal.db"))
		must(t, err)
		defer j.Close()
		a := New(Config{DB: db, Journal: j, Files: InDatabase(db), Every: 5 * time.Millisecond})
		var running sync.WaitGroup
		running.Go(func() { a.Run(ctx, takeLease(ctx, db)) })
		defer running.Wait()
		defer stop()

		var want []wire.Entry
		start := (hourOf(a.now())-2)*hourMillis - 50
		for merges, oldest := 0, ""; merges < 10; {
			entries, durable := entriesFrom(start+int64(len(want)), 10), make(chan struct{})
			must(t, j.Append("a", append(entries, entryAt(start)), func() { close(durable) }))
			<-durable
			want = append(want, entries...)
			got, err := a.collect(ctx, "a", 0, math.MaxInt64)
			if must(t, err); !slices.Equal(got, want) {
				t.Fatalf("history has %d fixes, want %d", len(got), len(want))
			}
			files, err := a.listed(ctx, `hour = $1`, hourOf(start)+1)
			if must(t, err); len(files) > 0 && files[0].name != oldest {
				merges, oldest = merges+1, files[0].name
			}
		}
	})
}

// A stuckJournal never answers for its first shard, and reports each trim.
type stuckJournal struct {
	journal.Journal
	trimmed chan int64
}

func (j stuckJournal) Read(ctx context.Context, s journal.Shard, from int64, limit int, visit func(string, wire.Entry)) (int64, error) {
	if s.Index == 0 {
		<-ctx.Done()
		return 0, ctx.Err()
	}
	return j.Journal.Read(ctx, s, from, limit, visit)
}

func (j stuckJournal) Trim(ctx context.Context, _ journal.Shard, before int64) error {
	select {
	case j.trimmed <- before:
	case <-ctx.Done():
	}
	return nil
}

func riderIn(shard, of int) string {
	for i := 0; ; i++ {
		if rider := fmt.Sprint("rider-", i); journal.ShardOf(rider, of) == shard {
			return rider
		}
	}
}

func TestAStuckShardDoesNotStopTheRest(t *testing.T) {
	r := newRig(t, sqlite(t), t.TempDir())
	r.journal.renew("two", 2)
	stuck := stuckJournal{r.journal, make(chan int64)}
	r.config.Journal, r.config.Every = stuck, time.Millisecond
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx, takeLease(ctx, r.config.DB)) })
	defer running.Wait()
	defer stop()
	for n := int64(1); n <= 3; n++ {
		r.append(riderIn(1, 2), entryAt(noon+n))
		for <-stuck.trimmed < n {
			continue
		}
	}
	if cursor, err := r.cursor(ctx, r.journal.shards[1]); err != nil || cursor != 3 {
		t.Errorf("the cursor is %d, %v", cursor, err)
	}
}

func TestFixesFromBeforeShardsWereAddedAreFound(t *testing.T) {
	r, rider := newRig(t, sqlite(t), t.TempDir()), riderIn(1, 2)
	r.append(rider, entryAt(noon))
	old := r.journal.logs[0]
	r.journal.renew("first", 2)
	r.journal.logs[0] = old
	r.round()
	r.wantHistory(rider, entryAt(noon))
}

func TestAClosedHourIsMergedAndStragglersLeaveItsBigFilesAlone(t *testing.T) {
	r := newRig(t, sqlite(t), t.TempDir())
	r.limits = limits{segment: 1000, file: 40, group: 3, fanIn: 64}
	for minute := range int64(4) {
		for _, rider := range []string{"a", "b", "c", "d"} {
			r.append(rider, entriesFrom(noon+5*minute, 5)...)
		}
		r.round()
	}
	if names := r.names(); len(names) != 4 {
		t.Fatalf("the open hour has %v", names)
	}
	r.clock.Add(2 * hourMillis)
	r.round()
	big := r.names()
	if len(big) != 2 {
		t.Fatalf("the closed hour has %v", big)
	}
	for i := range int64(5) {
		r.append("a", entryAt(noon+20+i))
		r.round()
	}
	if names := r.names(); len(names) != 3 || !slices.Contains(names, big[0]) || !slices.Contains(names, big[1]) {
		t.Errorf("after stragglers, %v became %v", big, names)
	}
	r.wantHistory("a", entriesFrom(noon, 25)...)
}

func TestErasedFixesLeaveTheFilesAndNeverReturn(t *testing.T) {
	r := newRig(t, sqlite(t), t.TempDir())
	r.append("gone", entryAt(noon-30*hourMillis), entryAt(noon), entryAt(noon+1))
	r.append("stays", entryAt(noon))
	r.round()
	must(t, r.Erase(t.Context(), "gone", noon))
	must(t, r.Erase(t.Context(), "gone", 1))
	r.wantHistory("gone", entryAt(noon+1))
	r.round()
	r.append("gone", entryAt(noon-1))
	r.round()
	if names := r.names(); len(names) != 1 || !slices.Equal(r.rowsOf(names[0]), []storedRow{{"gone", noon + 1}, {"stays", noon}}) {
		t.Errorf("the folder holds %v", names)
	}
}

func TestAHistoryOfManyPagesAndHoursIsWhole(t *testing.T) {
	r, long := newRig(t, sqlite(t), t.TempDir()), entriesFrom(noon-60_000, 120_000)
	r.append("a", long[:10_001]...)
	r.append("b", long...)
	r.round()
	r.wantHistory("b", long...)
	for e, err := range r.History(t.Context(), "b", noon, math.MaxInt64) {
		if err != nil || e != entryAt(noon) {
			t.Errorf("history starts with %v, %v", e, err)
		}
		break
	}
}

func TestALostFileIsAnErrorAndNotAGap(t *testing.T) {
	r := newRig(t, sqlite(t), t.TempDir())
	r.append("a", entryAt(noon))
	r.round()
	must(t, os.Remove(filepath.Join(r.dir, r.names()[0])))
	if _, err := r.collect(t.Context(), "a", 0, math.MaxInt64); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("history gave %v", err)
	}
}

func TestTheLastErasureBeforeATimeIsAnyRiders(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database.DB) {
		a := New(Config{DB: db})
		must(t, a.Erase(t.Context(), "a", noon))
		must(t, a.Erase(t.Context(), "b", noon+2))
		for before, want := range map[int64]int64{noon: 0, noon + 1: noon, noon + 3: noon + 2} {
			if last, err := LastErasure(t.Context(), db, before); err != nil || last != want {
				t.Errorf("before %d it is %d, %v", before, last, err)
			}
		}
	})
}
