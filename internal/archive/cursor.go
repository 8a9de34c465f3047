package archive

import (
	"context"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/journal"
	"tiffin/internal/periodic"
)

// cursor is the offset before which a shard is archived.
func (a *Archive) cursor(ctx context.Context, s journal.Shard) (int64, error) {
	next, err := query(ctx, a.config.DB, database.Column[int64], `SELECT next FROM archive_cursors WHERE log = $1 AND shard = $2`, s.Log, s.Index)
	if err != nil || len(next) == 0 {
		return 0, err
	}
	return next[0], nil
}

func startCursor(s journal.Shard, now int64) change {
	return statement(`INSERT INTO archive_cursors VALUES ($1, $2, 0, $3) ON CONFLICT DO NOTHING`, s.Log, s.Index, now)
}

func moveCursor(s journal.Shard, from, to int64) change {
	return oneRow(`UPDATE archive_cursors SET next = $4 WHERE log = $1 AND shard = $2 AND next = $3`, s.Log, s.Index, from, to)
}

func caughtUp(s journal.Shard, at int64) change {
	return statement(`UPDATE archive_cursors SET caught_up = $3 WHERE log = $1 AND shard = $2`, s.Log, s.Index, at)
}

// Watch keeps tiffin_archive_lag_seconds current until ctx ends. Every node runs it, so that the gauge rises when no
// archiver runs. It also does while the database is away.
func (a *Archive) Watch(ctx context.Context) {
	const often = 5 * time.Second
	since := a.now()
	periodic.Run(ctx, min(a.config.Every, often), func() {
		ctx, cancel := context.WithTimeout(ctx, often)
		defer cancel()
		if at, err := a.furthestBehind(ctx); err == nil {
			since = at
		}
		lagSeconds.Set(float64(max(0, a.now()-since)) / 1000)
	})
}

// furthestBehind is when the shard furthest behind was last archived to its end. One that never was counts from when
// any node first saw it, which is stored, so that a restart does not hide the lag.
func (a *Archive) furthestBehind(ctx context.Context) (int64, error) {
	since := a.now()
	caughtUpAt := map[journal.Shard]int64{}
	err := database.Each(ctx, a.config.DB, func(row database.Row) error {
		var (
			s  journal.Shard
			at int64
		)
		err := row.Scan(&s.Log, &s.Index, &at)
		caughtUpAt[s] = at
		return err
	}, `SELECT log, shard, caught_up FROM archive_cursors`)
	if err != nil {
		return 0, err
	}
	for _, s := range a.config.Journal.Shards() {
		if at, ok := caughtUpAt[journal.Shard{Log: s.Log, Index: s.Index}]; ok {
			since = min(since, at)
		} else if err := commit(ctx, a.config.DB, startCursor(s, a.now())); err != nil {
			return 0, err
		}
	}
	return since, nil
}
