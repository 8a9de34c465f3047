package journal

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// stride is how many rows one query or transaction takes, so that none holds up the commits for long.
const stride = 32

// Shards implements Journal.
func (j *SQLite) Shards() []Shard { return []Shard{{Log: j.name, Of: 1}} }

func (j *SQLite) eachBatch(ctx context.Context, visit func(seq int64, batch []byte) error, clauses string, args ...any) error {
	return database.Each(ctx, j.db, func(row database.Row) error {
		var (
			seq   int64
			batch sql.RawBytes
		)
		if err := row.Scan(&seq, &batch); err != nil {
			return err
		}
		return visit(seq, batch)
	}, `SELECT seq, data FROM batches `+clauses, args...)
}

// bounds are the offset of the first batch, and the one after the last.
func (j *SQLite) bounds(ctx context.Context) (start, end int64, err error) {
	j.index.mu.RLock()
	end = j.index.end
	j.index.mu.RUnlock()
	err = j.db.QueryRowContext(ctx, `SELECT start FROM log`).Scan(&start)
	return start, end, err
}

// Read implements Journal.
func (j *SQLite) Read(ctx context.Context, _ Shard, from int64, limit int, visit func(string, wire.Entry)) (int64, error) {
	start, end, err := j.bounds(ctx)
	riders := names{}
	for from = max(from, start); err == nil && from < end && limit > 0; from = min(from+stride, end) {
		err = j.eachBatch(ctx, func(_ int64, batch []byte) error {
			return eachRun(batch, func(rider []byte, r run) {
				name := riders.of(rider)
				for e := range r.entries {
					visit(name, e)
					limit--
				}
			})
		}, `WHERE seq >= $1 AND seq < $2 ORDER BY seq`, from, min(from+stride, end))
	}
	return from, err
}

// Tail implements Journal.
func (j *SQLite) Tail(ctx context.Context, _ Shard, from int64, rider string, visit func(wire.Entry)) error {
	for seqs := range slices.Chunk(j.index.batchesOf(rider, from), stride) {
		list, args := database.List(seqs)
		err := j.eachBatch(ctx, func(_ int64, batch []byte) error {
			return eachRun(batch, func(name []byte, r run) {
				if string(name) == rider {
					for e := range r.entries {
						visit(e)
					}
				}
			})
		}, `WHERE seq IN `+list+` ORDER BY seq`, args...)
		if err != nil {
			return err
		}
	}
	return nil
}

// Trim implements Journal. Once erased fixes have gone from the file, it clears their copies from the write-ahead log.
func (j *SQLite) Trim(ctx context.Context, _ Shard, before int64) error {
	erasing := j.erasing.Load()
	if err := j.trim(ctx, before); err != nil || erasing == 0 || before < erasing-1 {
		return err
	}
	j.erasing.CompareAndSwap(erasing, 0)
	emptied, err := j.db.EmptyLog(ctx)
	if !emptied {
		j.erasing.CompareAndSwap(0, erasing)
	}
	return err
}

func (j *SQLite) trim(ctx context.Context, before int64) error {
	start, end, err := j.bounds(ctx)
	if before = min(before, end); err != nil || start >= before {
		return err
	}
	if err := j.keepPositions(ctx, before); err != nil {
		return err
	}
	for start < before {
		start = min(start+stride, before)
		if err := j.tidy(ctx, `DELETE FROM batches WHERE seq < $1; UPDATE log SET start = $1`, start); err != nil {
			return err
		}
		if start < before {
			time.Sleep(30 * time.Millisecond) // what is deleted is overwritten, up to a megabyte at a time
		}
	}
	j.index.trim(before)
	return nil
}

// tidy runs one small transaction, and then leaves the file and the core to the fixes for a moment.
func (j *SQLite) tidy(ctx context.Context, statement string, args ...any) error {
	defer time.Sleep(10 * time.Millisecond)
	return j.db.Exec(ctx, statement, args...)
}
