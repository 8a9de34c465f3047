package journal

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"math"
	"slices"

	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// A numbered entry knows its batch, which decides between repeats.
type numbered struct {
	wire.Entry
	seq int64
}

// History implements Journal. It reads a span at a time, earliest first, and holds back only the entries that a
// later span could still come before.
func (j *SQLite) History(ctx context.Context, rider string, from, to int64) iter.Seq2[wire.Entry, error] {
	return func(yield func(wire.Entry, error) bool) {
		spans, err := j.spans(ctx, rider, from, to)
		var held []numbered
		for i := 0; err == nil && i < len(spans); i++ {
			if held, err = j.readSpan(ctx, held, &spans[i], from, to); err != nil {
				break
			}
			settled := int64(math.MaxInt64)
			if i+1 < len(spans) {
				settled = spans[i+1].minTS
			}
			slices.SortStableFunc(held, func(a, b numbered) int { return cmp.Or(cmp.Compare(a.Fix.TS, b.Fix.TS), cmp.Compare(a.seq, b.seq)) })
			held = slices.CompactFunc(held, func(a, b numbered) bool { return a.Fix.TS == b.Fix.TS })
			n := 0
			for ; n < len(held) && held[n].Fix.TS < settled; n++ {
				if !yield(held[n].Entry, nil) {
					return
				}
			}
			held = slices.Delete(held, 0, n)
		}
		if err != nil {
			yield(wire.Entry{}, err)
		}
	}
}

// spans returns the rider's spans that overlap a range, by their earliest fix.
func (j *SQLite) spans(ctx context.Context, rider string, from, to int64) ([]span, error) {
	// Memory first: a span that is filed in between is then seen twice, rather than never.
	spans := slices.DeleteFunc(j.index.unfiled(rider), func(s span) bool { return s.maxTS < from || s.minTS > to })
	filed, err := database.All(ctx, j.db, func(row database.Row) (span, error) {
		s := span{rider: rider}
		err := row.Scan(&s.minTS, &s.seqs)
		return s, err
	}, `SELECT min_ts, seqs FROM spans WHERE rider = $1 AND max_ts >= $2 AND min_ts <= $3`, rider, from, to)
	spans = append(spans, filed...)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.minTS, b.minTS) })
	return spans, err
}

// readSpan appends the span's entries that lie in a range.
func (j *SQLite) readSpan(ctx context.Context, entries []numbered, s *span, from, to int64) ([]numbered, error) {
	err := database.Each(ctx, j.db, func(row database.Row) error {
		var (
			seq   int64
			batch sql.RawBytes
		)
		if err := row.Scan(&seq, &batch); err != nil {
			return err
		}
		return eachRun(batch, func(rider []byte, r run) {
			if string(rider) != s.rider {
				return
			}
			for e := range r.entries {
				if from <= e.Fix.TS && e.Fix.TS <= to {
					entries = append(entries, numbered{e, seq})
				}
			}
		})
	}, `SELECT seq, data FROM batches WHERE seq IN (SELECT value FROM json_each($1))`, database.JSON{Of: s.batches()})
	return entries, err
}

// Positions tells move each rider's newest durable live fix, and perhaps some older ones, to rebuild the live index.
func (j *SQLite) Positions(ctx context.Context, move func(rider string, fix wire.Fix)) error {
	j.index.positions(move)
	return database.Each(ctx, j.db, func(row database.Row) error {
		var (
			rider string
			entry []byte
		)
		err := row.Scan(&rider, &entry)
		for e := range run(entry).entries {
			move(rider, e.Fix)
		}
		return err
	}, `SELECT rider, entry FROM positions`)
}
