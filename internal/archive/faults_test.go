package archive

import (
	"context"
	"errors"
	"sync/atomic"

	"tiffin/internal/database"
	"tiffin/internal/journal"
	"tiffin/internal/wire"
)

var errInjected = errors.New("an injected failure")

// A hook runs before and after each call to the files, the journal or the lease. Its error becomes the call's, so a
// call may fail without effect, or after it has had its effect.
type hook func() error

// at makes a hook that acts at one step, counted from 1.
func at(step int, act func() error) hook {
	var steps atomic.Int64
	return func() error {
		if steps.Add(1) == int64(step) {
			return act()
		}
		return nil
	}
}

// crashAt makes a hook that fails at one step and at all after it.
func crashAt(step int) hook {
	var steps atomic.Int64
	return func() error {
		if steps.Add(1) >= int64(step) {
			return errInjected
		}
		return nil
	}
}

func (h hook) around(call func() error) error {
	if err := h(); err != nil {
		return err
	}
	return errors.Join(call(), h())
}

// hooked is the same archiver in another process, whose calls go through a hook.
func (w *archiver) hooked(h hook) *archiver {
	a := *w.Archive
	a.config.Files, a.config.Journal = hookedFiles{a.config.Files, h}, hookedJournal{a.config.Journal, h}
	return a.archiver(hookedLease{w.lease, h})
}

type hookedLease struct {
	writer
	hook
}

func (h hookedLease) Write(ctx context.Context, change func(database.Tx) error) error {
	return h.around(func() error { return h.writer.Write(ctx, change) })
}

type hookedFiles struct {
	Files
	hook
}

func (h hookedFiles) Put(ctx context.Context, name string, data []byte) error {
	return h.around(func() error { return h.Files.Put(ctx, name, data) })
}

func (h hookedFiles) Read(ctx context.Context, name string, offset int64, into []byte) error {
	return h.around(func() error { return h.Files.Read(ctx, name, offset, into) })
}

func (h hookedFiles) Delete(ctx context.Context, name string) error {
	return h.around(func() error { return h.Files.Delete(ctx, name) })
}

type hookedJournal struct {
	journal.Journal
	hook
}

func (h hookedJournal) Read(ctx context.Context, s journal.Shard, from int64, limit int, visit func(string, wire.Entry)) (next int64, err error) {
	err = h.around(func() error {
		next, err = h.Journal.Read(ctx, s, from, limit, visit)
		return err
	})
	return next, err
}

func (h hookedJournal) Tail(ctx context.Context, s journal.Shard, from int64, rider string, visit func(wire.Entry)) error {
	return h.around(func() error { return h.Journal.Tail(ctx, s, from, rider, visit) })
}

func (h hookedJournal) Trim(ctx context.Context, s journal.Shard, before int64) error {
	return h.around(func() error { return h.Journal.Trim(ctx, s, before) })
}
