// Package archive keeps fixes for the long term, as Parquet files, and answers for a rider's history from those files
// and the journal's tail.
//
// A file never changes, and counts only while the manifest in the database lists it. One node, the archiver, changes
// the manifest, each time in one fenced transaction; so a crash or a pause at any step loses and repeats nothing.
package archive

import (
	"cmp"
	"context"
	"embed"
	"math"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/journal"
)

// Migrations is the schema that the archive needs.
//
//go:embed migrations
var Migrations embed.FS

// patience is how long any one call to a store may take.
const patience = time.Minute

// Config is what an Archive is made of.
type Config struct {
	DB        *database.DB
	Journal   journal.Journal
	Files     Files
	Every     time.Duration // how often the journal is archived; a minute if 0
	Retention time.Duration // how long after its ts a fix is kept; for ever if 0
}

// An Archive is one node's handle on the archive.
type Archive struct {
	config Config
	limits limits
	now    func() int64
}

// limits bound the archiver's memory, and what History has to read. All but fanIn count fixes.
type limits struct {
	segment int // read from the journal at a time
	file    int // a file ends with the rider who fills it; a larger one's footer would cost more to read than a rider
	group   int // in a row group, which is the least that can be read
	fanIn   int // runs merged at a time
}

// New returns an Archive. It starts nothing.
func New(c Config) *Archive {
	c.Every = cmp.Or(c.Every, time.Minute)
	return &Archive{
		config: c,
		limits: limits{segment: 512 << 10, file: 128 << 10, group: 16 << 10, fanIn: 64},
		now:    func() int64 { return time.Now().UnixMilli() },
	}
}

// oldestKept is the earliest ts that retention keeps.
func (a *Archive) oldestKept() int64 {
	if a.config.Retention == 0 {
		return math.MinInt64
	}
	return a.now() - a.config.Retention.Milliseconds()
}

// query returns a whole answer, so that no connection is held while it is used.
func query[T any](ctx context.Context, q database.Querier, scan func(database.Row) (T, error), text string, args ...any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return database.All(ctx, q, scan, text, args...)
}

// A change is the body of a transaction.
type change func(context.Context, database.Tx) error

// statement is the change that one statement makes.
func statement(text string, args ...any) change {
	return func(ctx context.Context, tx database.Tx) error {
		_, err := tx.ExecContext(ctx, text, args...)
		return err
	}
}

// A writer runs transactions: a database does, and a lease.
type writer interface {
	Write(context.Context, func(database.Tx) error) error
}

// commit makes changes in one transaction.
func commit(ctx context.Context, w writer, changes ...change) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return w.Write(ctx, func(tx database.Tx) error {
		for _, c := range changes {
			if err := c(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}
