package journal

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"tiffin/internal/database"
	"tiffin/internal/periodic"
	"tiffin/internal/wire"
)

// positions finds each rider's newest live fix in the batches before an offset. It calls rest after each batch.
func (j *SQLite) positions(ctx context.Context, before int64, rest func()) (map[string]*wire.Fix, error) {
	newest := map[string]*wire.Fix{}
	keep := func(rider []byte, r run) {
		position := newest[string(rider)]
		for e := range r.entries {
			if e.Verdict == wire.Live && position == nil {
				position = new(e.Fix)
				newest[string(rider)] = position
			} else if e.Verdict == wire.Live && e.Fix.TS > position.TS {
				*position = e.Fix
			}
		}
	}
	from, end, err := j.bounds(ctx)
	for end = min(end, before); err == nil && from < end; from += stride {
		err = j.eachBatch(ctx, func(_ int64, batch []byte) error {
			rest()
			return eachRun(batch, keep)
		}, `WHERE seq >= $1 AND seq < $2`, from, min(from+stride, end))
	}
	return newest, err
}

// keepPositions saves the positions that lie in the batches before an offset, where a start would otherwise find them.
func (j *SQLite) keepPositions(ctx context.Context, before int64) error {
	positions, err := j.positions(ctx, before, new(periodic.Pacer).Rest)
	if err != nil {
		return err
	}
	for riders := range slices.Chunk(slices.Sorted(maps.Keys(positions)), 2*stride) { // sorted, so that few pages change at once
		var rows []any
		for _, rider := range riders {
			rows = append(rows, rider, positions[rider].TS, appendEntry(nil, &wire.Entry{Fix: *positions[rider]}))
		}
		if err := j.tidy(ctx, savePositions(len(riders)), rows...); err != nil {
			return err
		}
	}
	return nil
}

func savePositions(rows int) string {
	return `INSERT INTO positions VALUES (?, ?, ?)` + strings.Repeat(`, (?, ?, ?)`, rows-1) + `
		ON CONFLICT DO UPDATE SET ts = excluded.ts, entry = excluded.entry WHERE excluded.ts > ts OR excluded.ts = ts AND excluded.entry IS NULL`
}

// Forget makes sure that no later start restores a rider's position from a fix with a ts up to through.
func (j *SQLite) Forget(ctx context.Context, rider string, through int64) error {
	if err := j.tidy(ctx, savePositions(1), rider, through, nil); err != nil {
		return err
	}
	_, end, err := j.bounds(ctx)
	j.erasing.Store(end + 1)
	return err
}

// Expire forgets the saved positions from before a time, here and in the live index.
func (j *SQLite) Expire(ctx context.Context, before int64, index Restorer) error {
	riders, err := database.All(ctx, j.db, database.Column[string], `SELECT rider FROM positions WHERE ts < $1 AND entry IS NOT NULL`, before)
	for i := 0; i < len(riders) && err == nil; i++ {
		if position, _ := index.Position(ctx, riders[i]); position != nil && position.TS < before {
			err = index.Forget(ctx, riders[i], position.TS)
		}
		err = cmp.Or(err, j.Forget(ctx, riders[i], before-1))
	}
	return err
}

// A Restorer is a live index that has to be filled at a start.
type Restorer interface {
	Move(rider string, fix wire.Fix)
	Position(ctx context.Context, rider string) (*wire.Fix, error)
	Forget(ctx context.Context, rider string, through int64) error
}

// Restore moves each rider to their newest durable live fix.
func (j *SQLite) Restore(ctx context.Context, to Restorer) error {
	err := database.Each(ctx, j.db, func(row database.Row) error {
		var (
			rider string
			ts    int64
			entry []byte
		)
		if err := row.Scan(&rider, &ts, &entry); err != nil {
			return err
		}
		for e := range run(entry).entries {
			to.Move(rider, e.Fix)
			return nil
		}
		return to.Forget(ctx, rider, ts)
	}, `SELECT rider, ts, entry FROM positions`)
	if err != nil {
		return err
	}
	positions, err := j.positions(ctx, math.MaxInt64, func() {})
	for rider, fix := range positions {
		to.Move(rider, *fix)
	}
	return err
}
