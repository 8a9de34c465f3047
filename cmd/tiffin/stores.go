package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"tiffin/internal/database"
	"tiffin/internal/journal"
	"tiffin/internal/live"
	"tiffin/ordersvc"
)

// stores are the embedded stores in one folder.
type stores struct {
	db      *database.DB
	journal *journal.SQLite
	index   *live.Memory
	lock    *flock.Flock
}

func openStores(ctx context.Context, dir string) (s *stores, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	s = &stores{index: &live.Memory{}, lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, fmt.Errorf("--data: %w", cmp.Or(err, fmt.Errorf("another tiffin is using %s", dir)))
	}
	if s.db, err = database.OpenSQLite(ctx, filepath.Join(dir, "orders.db"), ordersvc.Migrations); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	if s.journal, err = journal.OpenSQLite(ctx, filepath.Join(dir, "journal.db")); err != nil {
		return nil, errors.Join(err, s.db.Close(), s.lock.Close())
	}
	return s, nil
}

// rebuildIndex fills the live index, which is only in memory, from the other two.
func (s *stores) rebuildIndex(ctx context.Context, orders *ordersvc.Service) error {
	if err := errors.Join(s.journal.Positions(ctx, s.index.Move), orders.OnShift(ctx, s.index.SetStatus)); err != nil {
		return fmt.Errorf("rebuilding the live index: %w", err)
	}
	return nil
}

func (s *stores) close() error { return errors.Join(s.journal.Close(), s.db.Close(), s.lock.Close()) }
