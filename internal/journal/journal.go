// Package journal is the durable record of every fix that is kept.
package journal

import (
	"context"
	"errors"
	"iter"

	"tiffin/internal/wire"
)

// ErrBehind means that the journal holds as many unwritten fixes as it may.
var ErrBehind = errors.New("the journal is too far behind to take more")

// A Journal is the journal, embedded or shared by a cluster. Package journaltest says how each must behave.
type Journal interface {
	// Append adds entries to a rider's history, without blocking or keeping the slice. If it returns nil, it calls
	// durable (unless that is nil) once they are, from another goroutine; durable must not block. While the store is
	// down, entries wait for it.
	Append(rider string, entries []wire.Entry, durable func()) error
	// History yields a rider's durable entries with from <= ts <= to in order of ts, and of repeats only the first.
	History(ctx context.Context, rider string, from, to int64) iter.Seq2[wire.Entry, error]
	// Err says why the store is down, or is nil.
	Err() error
}
