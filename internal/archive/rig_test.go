package archive

import (
	"context"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"tiffin/internal/database"
	"tiffin/internal/journal"
	"tiffin/internal/lease"
	"tiffin/internal/need"
	"tiffin/internal/wire"
)

// noon is when a rig's clock starts.
var noon = time.Date(2027, 1, 3, 12, 0, 0, 0, time.UTC).UnixMilli()

// A tester is a *testing.T, a *testing.B or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func migrated(t testing.TB, db *database.DB, err error) *database.DB {
	t.Helper()
	must(t, err)
	t.Cleanup(func() { db.Close() })
	must(t, db.Migrate(t.Context(), "lease", lease.Migrations))
	must(t, db.Migrate(t.Context(), "archive", Migrations))
	return db
}

func sqlite(t testing.TB) *database.DB {
	db, err := database.OpenSQLite(filepath.Join(t.TempDir(), "tiffin.db"))
	return migrated(t, db, err)
}

func postgres(t testing.TB) *database.DB {
	db, err := database.OpenPostgres(need.Database(t))
	return migrated(t, db, err)
}

func onBothDatabases(t *testing.T, test func(*testing.T, *database.DB)) {
	t.Run("SQLite", func(t *testing.T) { test(t, sqlite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, postgres(t)) })
}

// takeLease starts a term, which lasts until the next is started.
func takeLease(ctx context.Context, db *database.DB) (taken lease.Lease) {
	ctx, release := context.WithCancel(ctx)
	defer release()
	_ = commit(ctx, db, statement(`UPDATE leases SET beat = 0, term = term + 1`)) // else Hold waits for the last term to run out
	lease.Hold(ctx, db, "archive", func(_ context.Context, l lease.Lease) {
		taken = l
		release()
	})
	return taken
}

// A rig is an archive in a folder, with a journal in memory and a clock that the test sets.
type rig struct {
	*archiver
	t       tester
	dir     string
	journal *memoryJournal
	clock   atomic.Int64
}

// tiny limits make a few fixes cross every border.
var tiny = limits{segment: 20, file: 8, group: 3, fanIn: 3}

func newRig(t tester, db *database.DB, dir string) *rig {
	files, err := Folder(dir)
	must(t, err)
	r := &rig{t: t, dir: dir, journal: &memoryJournal{number: map[string]int{}}}
	r.journal.renew("first", 1)
	r.clock.Store(noon)
	a := New(Config{DB: db, Journal: r.journal, Files: files})
	a.now = r.clock.Load
	r.archiver = a.archiver(takeLease(t.Context(), db))
	return r
}

func (r *rig) append(rider string, entries ...wire.Entry) {
	must(r.t, r.journal.Append(rider, entries, nil))
}

func (w *archiver) catchUpAll(ctx context.Context) error {
	shards := w.config.Journal.Shards()
	return inParallel(ctx, len(shards), func(i int) error { return w.catchUp(ctx, shards[i]) })
}

// round does what Run does at each tick.
func (r *rig) round() {
	r.t.Helper()
	must(r.t, r.catchUpAll(r.t.Context()))
	must(r.t, r.tidy(r.t.Context()))
}

func (a *Archive) collect(ctx context.Context, rider string, from, to int64) (entries []wire.Entry, err error) {
	for e, err := range a.History(ctx, rider, from, to) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (r *rig) wantHistory(rider string, want ...wire.Entry) {
	r.t.Helper()
	got, err := r.collect(r.t.Context(), rider, 0, math.MaxInt64)
	if must(r.t, err); !slices.Equal(got, want) {
		r.t.Fatalf("the history of %s is\n%v, want\n%v", rider, got, want)
	}
}

// onDisk returns the size of every file in the folder, by name.
func (r *rig) onDisk() map[string]int64 {
	sizes := map[string]int64{}
	must(r.t, filepath.Walk(r.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			sizes[filepath.ToSlash(path[len(r.dir)+1:])] = info.Size()
		}
		return err
	}))
	return sizes
}

func (r *rig) names() []string { return slices.Sorted(maps.Keys(r.onDisk())) }

type storedRow struct {
	Rider string `parquet:"rider"`
	TS    int64  `parquet:"ts,timestamp(millisecond)"`
}

// rowsOf reads a file without our decoder.
func (r *rig) rowsOf(name string) []storedRow {
	rows, err := parquet.ReadFile[storedRow](filepath.Join(r.dir, name))
	must(r.t, err)
	return rows
}

func entryAt(ts int64) wire.Entry {
	return wire.Entry{
		Fix:     wire.Fix{TS: ts, Place: wire.Place{Lat: 17.7254, Lon: 83.3}, Acc: 8, Speed: wire.Unknown, Bearing: 90},
		Verdict: wire.Live,
	}
}

// entriesFrom returns n entries a millisecond apart.
func entriesFrom(ts int64, n int) (entries []wire.Entry) {
	for i := range int64(n) {
		entries = append(entries, entryAt(ts+i))
	}
	return entries
}

// A memoryJournal has any number of shards, and trims at once.
type memoryJournal struct {
	mu     sync.Mutex
	shards []journal.Shard
	logs   [][]record
	starts []int64
	riders []string
	number map[string]int
}

// A record has no pointer, so that collecting garbage costs the benchmarks no more than it does the server.
type record struct {
	rider int
	wire.Entry
}

func (j *memoryJournal) renew(log string, shards int) {
	j.shards, j.logs, j.starts = nil, make([][]record, shards), make([]int64, shards)
	for i := range shards {
		j.shards = append(j.shards, journal.Shard{Log: log, Index: i, Of: shards})
	}
}

func (j *memoryJournal) Shards() []journal.Shard { return j.shards }

func (j *memoryJournal) Append(rider string, entries []wire.Entry, _ func()) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, known := j.number[rider]; !known {
		j.number[rider], j.riders = len(j.riders), append(j.riders, rider)
	}
	log := &j.logs[journal.ShardOf(rider, len(j.logs))]
	for _, e := range entries {
		*log = append(*log, record{j.number[rider], e})
	}
	return nil
}

func (j *memoryJournal) Read(_ context.Context, s journal.Shard, from int64, limit int, visit func(string, wire.Entry)) (int64, error) {
	j.mu.Lock()
	from = max(from, j.starts[s.Index])
	records, riders := j.logs[s.Index][from:], j.riders
	j.mu.Unlock()
	records = records[:min(limit, len(records))]
	for i := range records {
		visit(riders[records[i].rider], records[i].Entry)
	}
	return from + int64(len(records)), nil
}

func (j *memoryJournal) Tail(ctx context.Context, s journal.Shard, from int64, rider string, visit func(wire.Entry)) error {
	_, err := j.Read(ctx, s, from, math.MaxInt, func(whose string, e wire.Entry) {
		if whose == rider {
			visit(e)
		}
	})
	return err
}

func (j *memoryJournal) Trim(_ context.Context, s journal.Shard, before int64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.starts[s.Index] = max(j.starts[s.Index], before)
	return nil
}
