package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/journal"
)

// A pile is the files of one shard and hour.
type pile struct {
	shards, shard int
	hour          int64
}

func (p pile) newName() string {
	when := time.UnixMilli(p.hour * hourMillis).UTC().Format("date=2006-01-02/hour=15")
	return fmt.Sprintf("v%s/%s/%d-%s.parquet", formatVersion, when, p.shard, rand.Text())
}

// A file is a row of the manifest.
type file struct {
	name string
	pile
	seq int64
	contents
	size      int64
	checksums string
}

type contents struct {
	firstRider, lastRider string
	firstTS, lastTS       int64
	fixes                 int
}

const fileColumns = `name, shards, shard, hour, seq, first_rider, last_rider, first_ts, last_ts, fixes, size, checksums`

// listed returns the files that meet a condition, those whose fixes stand first.
func (a *Archive) listed(ctx context.Context, where string, args ...any) ([]file, error) {
	return query(ctx, a.config.DB, func(row database.Row) (f file, err error) {
		err = row.Scan(&f.name, &f.shards, &f.shard, &f.hour, &f.seq, &f.firstRider, &f.lastRider, &f.firstTS, &f.lastTS, &f.fixes, &f.size, &f.checksums)
		return f, err
	}, `SELECT `+fileColumns+` FROM archive_files WHERE `+where+` ORDER BY seq, first_rider`, args...)
}

// firstHour finds the first hour with files that may hold fixes of a rider between two times, and returns those
// files in order of seq.
func (a *Archive) firstHour(ctx context.Context, rider string, from, to int64) ([]file, error) {
	counts, err := query(ctx, a.config.DB, database.Column[int], `SELECT shards FROM archive_shard_counts`)
	if err != nil {
		return nil, err
	}
	const match = `shards = $1 AND shard = $2 AND first_rider <= $3 AND last_rider >= $3 AND last_ts >= $4 AND first_ts <= $5`
	var files []file
	for _, shards := range counts {
		more, err := a.listed(ctx, match+` AND hour = (SELECT hour FROM archive_files WHERE `+match+` AND hour BETWEEN $6 AND $7 ORDER BY hour LIMIT 1)`,
			shards, journal.ShardOf(rider, shards), []byte(rider), from, to, hourOf(from), hourOf(to))
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Or(cmp.Compare(a.hour, b.hour), cmp.Compare(a.seq, b.seq)) })
	if later := slices.IndexFunc(files, func(f file) bool { return f.hour != files[0].hour }); later >= 0 {
		files = files[:later]
	}
	return files, nil
}

// errOvertaken means that a commit which was reported as failed took effect after all, and after its rows were read again.
var errOvertaken = errors.New("the manifest changed meanwhile")

// oneRow is a statement that must find its row.
func oneRow(text string, args ...any) change {
	return func(ctx context.Context, tx database.Tx) error {
		if found, err := tx.Changed(ctx, text, args...); err != nil || found {
			return err
		}
		return errOvertaken
	}
}

// newest is the seq that places files after all that are listed.
const newest = 0

// list puts uploaded files in the manifest.
func list(files []file, seq int64) (changes []change) {
	if seq == newest && len(files) > 0 {
		changes = append(changes,
			statement(`UPDATE archive_seq SET seq = seq + 1`),
			statement(`INSERT INTO archive_shard_counts VALUES ($1) ON CONFLICT DO NOTHING`, files[0].shards))
	}
	for _, f := range files {
		changes = append(changes,
			oneRow(`DELETE FROM archive_loose WHERE name = $1`, f.name),
			statement(`INSERT INTO archive_files (`+fileColumns+`)
				VALUES ($1, $2, $3, $4, COALESCE(NULLIF(CAST($5 AS BIGINT), 0), (SELECT seq FROM archive_seq)), $6, $7, $8, $9, $10, $11, $12)`,
				f.name, f.shards, f.shard, f.hour, seq, []byte(f.firstRider), []byte(f.lastRider), f.firstTS, f.lastTS, f.fixes, f.size, []byte(f.checksums)))
	}
	return changes
}

// replace takes files out of the manifest, puts others in the place of the first, and deletes the old ones.
func (w *archiver) replace(ctx context.Context, old, with []file) error {
	changes, gone := list(with, old[0].seq), make([]loose, len(old))
	for i, f := range old {
		gone[i] = loose{name: f.name}
		changes = append(changes, oneRow(`DELETE FROM archive_files WHERE name = $1`, f.name), gone[i].note())
	}
	if err := commit(ctx, w.lease, changes...); err != nil {
		return err
	}
	return w.discard(ctx, gone)
}
