package archive

import (
	"context"
	"fmt"

	"tiffin/internal/database"
)

// A loose file may exist, but is not listed. Every such file has a note in the database, so none is ever forgotten.
type loose struct {
	name       string
	watchUntil int64
}

func (l loose) note() change {
	return statement(`INSERT INTO archive_loose VALUES ($1, $2)`, l.name, l.watchUntil)
}

// sweep deletes the files that a failure left behind.
func (w *archiver) sweep(ctx context.Context) error {
	var files []loose
	err := w.whileQuiet(ctx, func(ctx context.Context, tx database.Tx) (err error) {
		files, err = query(ctx, tx, func(row database.Row) (l loose, err error) {
			err = row.Scan(&l.name, &l.watchUntil)
			return l, err
		}, `SELECT name, watch_until FROM archive_loose ORDER BY watch_until LIMIT 5000`)
		return err
	})
	if err != nil {
		return err
	}
	return w.discard(ctx, files)
}

// discard deletes files that can never be listed again.
func (w *archiver) discard(ctx context.Context, files []loose) error {
	now := w.now()
	return inParallel(ctx, len(files), func(i int) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if err := w.config.Files.Delete(ctx, files[i].name); err != nil {
			return fmt.Errorf("deleting %s: %w", files[i].name, err)
		}
		if now < files[i].watchUntil {
			return nil
		}
		return commit(ctx, w.config.DB, statement(`DELETE FROM archive_loose WHERE name = $1`, files[i].name))
	})
}

// expire deletes the hours that retention keeps nothing of.
func (w *archiver) expire(ctx context.Context) error {
	for {
		files, err := w.listed(ctx, `name IN (SELECT name FROM archive_files WHERE hour < $1 ORDER BY hour LIMIT 100)`, hourOf(w.oldestKept()))
		if err != nil || len(files) == 0 {
			return err
		}
		if err := w.replace(ctx, files, nil); err != nil {
			return err
		}
	}
}
