package archive

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tiffin/internal/database"
	"tiffin/internal/lease"
	"tiffin/internal/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // every run tries the same cases, unless the command line says otherwise
	_ = flag.Set("rapid.checks", "8")
	_ = flag.Set("rapid.steps", "20")
	os.Exit(m.Run())
}

// Upper case sorts first as bytes but not in most collations, and long ids differ only past any truncated statistics.
var someRiders = []string{"a", "B", "c", "é", strings.Repeat("ř", 127) + "1", strings.Repeat("ř", 127) + "2"}

// A model is a rig, and plain maps of what it should hold.
type model struct {
	*rig
	first  map[string]map[int64]wire.Entry
	erased map[string]int64
	logs   int
}

func TestHistoryEqualsAPlainModel(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database.DB) {
		root := t.TempDir()
		rapid.Check(t, func(t *rapid.T) {
			dir, err := os.MkdirTemp(root, "")
			must(t, err)
			for _, table := range []string{"files", "loose", "cursors", "erasures", "shard_counts"} {
				must(t, commit(t.Context(), db, statement(`DELETE FROM archive_`+table)))
			}
			m := &model{rig: newRig(t, db, dir), first: map[string]map[int64]wire.Entry{}, erased: map[string]int64{}}
			m.limits = tiny
			m.config.Retention = rapid.SampledFrom([]time.Duration{0, 150 * time.Minute}).Draw(t, "retention")
			t.Repeat(map[string]func(*rapid.T){
				"append": m.appendSome, "append more": m.appendSome, "erase": m.erase, "wait": m.wait, "renew": m.renewJournal,
				"work": m.work, "work more": m.work, "read while archiving": m.readWhileArchiving,
				"": func(t *rapid.T) { m.check(t, m.Archive) },
			})
			m.clock.Add(2 * hourMillis)
			m.round()
			m.checkFiles(t)
			for _, rider := range someRiders {
				m.wantHistory(rider, m.want(rider, 0, math.MaxInt64)...)
			}
		})
	})
}

// drawTS has few values, so that they repeat, and they lie on both sides of the hours' borders.
func (m *model) drawTS(t *rapid.T) int64 {
	hour := hourOf(m.now()) - rapid.SampledFrom([]int64{0, 1, 1, 2, 160}).Draw(t, "hours ago")
	return hour*hourMillis + rapid.Int64Range(-1, 12).Draw(t, "ms")
}

func (m *model) appendSome(t *rapid.T) {
	reading := rapid.OneOf(rapid.Just[float32](wire.Unknown), rapid.Float32Min(0))
	for range rapid.IntRange(5, 30).Draw(t, "fixes") {
		rider := rapid.SampledFrom(someRiders).Draw(t, "rider")
		e := wire.Entry{
			Fix: wire.Fix{
				TS:    m.drawTS(t),
				Place: wire.Place{Lat: float64(rapid.IntRange(-85e7, 85e7).Draw(t, "lat")) / 1e7, Lon: float64(rapid.IntRange(-180e7, 180e7).Draw(t, "lon")) / 1e7},
				Acc:   reading.Draw(t, "acc"), Speed: reading.Draw(t, "speed"), Bearing: reading.Draw(t, "bearing"),
			},
			Result: rapid.SampledFrom([]wire.Result{{Verdict: wire.Live}, {Verdict: wire.Late}, {Verdict: wire.Suspect, Reason: wire.TooFast}}).Draw(t, "result"),
		}
		m.append(rider, e)
		if m.first[rider] == nil {
			m.first[rider] = map[int64]wire.Entry{}
		}
		m.first[rider][e.Fix.TS] = cmp.Or(m.first[rider][e.Fix.TS], e)
	}
}

func (m *model) drawErasure(t *rapid.T) func(context.Context) error {
	rider, through := rapid.SampledFrom(someRiders).Draw(t, "rider"), m.drawTS(t)
	return func(ctx context.Context) error {
		m.erased[rider] = max(m.erased[rider], through)
		return m.Erase(ctx, rider, through)
	}
}

func (m *model) erase(t *rapid.T) { must(t, m.drawErasure(t)(t.Context())) }

func (m *model) wait(t *rapid.T) {
	m.clock.Add(rapid.Int64Range(1, 4).Draw(t, "quarters") * hourMillis / 4)
}

// renewJournal moves to a new log with more shards.
func (m *model) renewJournal(t *rapid.T) {
	if m.logs++; m.logs > 2 {
		t.Skip("enough logs")
	}
	must(t, m.catchUpAll(t.Context()))
	m.journal.renew(fmt.Sprint(m.logs), m.logs+1)
}

// work archives or tidies, while something happens at one of the steps.
func (m *model) work(t *rapid.T) {
	ctx, step, erase := t.Context(), rapid.IntRange(1, 40).Draw(t, "step"), m.drawErasure(t)
	successor := m.archiver
	hooks := map[string]hook{
		"failure": at(step, func() error { return errInjected }),
		"crash":   crashAt(step),
		"erasure": at(step, func() error { return erase(ctx) }),
		"pause": at(step, func() error {
			successor = m.Archive.archiver(takeLease(ctx, m.config.DB))
			return errors.Join(successor.catchUpAll(ctx), successor.tidy(ctx))
		}),
	}
	w := m.hooked(hooks[rapid.SampledFrom(slices.Sorted(maps.Keys(hooks))).Draw(t, "event")])
	job := w.catchUpAll
	if rapid.Bool().Draw(t, "tidy") {
		must(t, m.catchUpAll(ctx))
		job = w.tidy
	}
	err := job(ctx)
	if overtaken := successor != m.archiver; !errors.Is(err, errInjected) && (!overtaken || !errors.Is(err, lease.ErrLost) && !errors.Is(err, os.ErrNotExist)) {
		must(t, err)
	}
	m.archiver = successor
}

func (m *model) readWhileArchiving(t *rapid.T) {
	ctx := t.Context()
	m.check(t, m.hooked(at(rapid.IntRange(1, 6).Draw(t, "step"), func() error {
		return errors.Join(m.catchUpAll(ctx), m.tidy(ctx))
	})).Archive)
}

func (m *model) want(rider string, from, to int64) (entries []wire.Entry) {
	for _, ts := range slices.Sorted(maps.Keys(m.first[rider])) {
		if from <= ts && ts <= to && ts > m.erased[rider] && (m.config.Retention == 0 || m.now()-ts <= m.config.Retention.Milliseconds()) {
			entries = append(entries, m.first[rider][ts])
		}
	}
	return entries
}

func (m *model) check(t *rapid.T, a *Archive) {
	rider := rapid.SampledFrom(someRiders).Draw(t, "rider")
	for _, r := range [][2]int64{{0, math.MaxInt64}, {m.drawTS(t), m.drawTS(t)}} {
		got, err := a.collect(t.Context(), rider, r[0], r[1])
		must(t, err)
		if want := m.want(rider, r[0], r[1]); !slices.Equal(got, want) {
			t.Fatalf("the history from %d to %d is\n%v, want\n%v", r[0], r[1], got, want)
		}
	}
}

// checkFiles looks at a folder that is at rest.
func (m *model) checkFiles(t *rapid.T) {
	listed, err := query(t.Context(), m.config.DB, database.Column[string], `SELECT name FROM archive_files UNION ALL SELECT name FROM archive_loose`)
	must(t, err)
	if slices.Sort(listed); !slices.Equal(listed, m.names()) {
		t.Fatalf("the database knows of %v, and the folder holds %v", listed, m.names())
	}
	for _, name := range listed {
		rows := m.rowsOf(name)
		for i, row := range rows {
			if row.TS <= m.erased[row.Rider] || hourOf(row.TS) < hourOf(m.oldestKept()) {
				t.Fatalf("%s still holds %v", name, row)
			}
			if i > 0 && cmp.Or(cmp.Compare(rows[i-1].Rider, row.Rider), cmp.Compare(rows[i-1].TS, row.TS)) >= 0 {
				t.Fatalf("%s is out of order at %v", name, row)
			}
		}
	}
}
