package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"tiffin/internal/wire"
)

// HandOver moves what is left in the embedded journal at path, if there is one, to the journal that replaces it: those
// fixes were acknowledged, and may not be archived yet.
func HandOver(ctx context.Context, path string, to Journal) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	old, err := OpenSQLite(ctx, path)
	if err != nil {
		return err
	}
	defer old.Close()
	for moved := true; moved && err == nil; {
		moved, err = old.handOverSome(ctx, to)
	}
	if err != nil {
		return fmt.Errorf("moving the fixes in %s to the new journal: %w", path, err)
	}
	return nil
}

func (j *SQLite) handOverSome(ctx context.Context, to Journal) (moved bool, err error) {
	byRider := map[string][]wire.Entry{}
	next, err := j.Read(ctx, Shard{}, 0, maxPending/4, func(rider string, e wire.Entry) { byRider[rider] = append(byRider[rider], e) })
	durable := make(chan struct{}, len(byRider))
	for rider, entries := range byRider {
		err = cmp.Or(err, to.Append(rider, entries, func() { durable <- struct{}{} }))
	}
	for left := len(byRider); left > 0 && err == nil; left-- {
		select {
		case <-durable:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		return false, err
	}
	return len(byRider) > 0, j.Trim(ctx, Shard{}, next)
}
