// Package lease gives work that needs one owner to one node at a time. No clocks are compared: a lease is taken over
// once it has been seen not to change for a while, and what makes that safe is that its old holder can't write.
package lease

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tiffin/internal/database"
)

// Migrations is the schema that leases need.
//
//go:embed migrations
var Migrations embed.FS

// ErrLost means that another node has taken the lease over.
var ErrLost = errors.New("the lease was lost")

var held = promauto.NewGaugeVec(prometheus.GaugeOpts{
	Name: "tiffin_lease_held", Help: "1 while this node holds the lease.",
}, []string{"lease"})

// TTL is how long a lease may go unrenewed before it is taken over.
var TTL = 6 * time.Second

// A Lease is one term of ownership.
type Lease struct {
	db   *database.DB
	name string
	term int64
}

// Hold calls work whenever this node gets the named lease, until ctx ends. Work must run until its context ends, which
// it does soon after the lease is lost.
func Hold(ctx context.Context, db *database.DB, name string, work func(context.Context, Lease)) {
	var (
		seen  state
		since time.Time
	)
	held.WithLabelValues(name).Set(0)
	defer held.DeleteLabelValues(name)
	for ; ctx.Err() == nil; pause(ctx) {
		now, err := read(ctx, db, name)
		if err != nil || now != seen {
			seen, since = now, time.Now()
		}
		if err != nil || now.beat != 0 && time.Since(since) < TTL {
			continue
		}
		if l := (Lease{db, name, now.term + 1}); l.take(ctx, now) == nil {
			l.keep(ctx, work)
		}
	}
}

// First takes a lease that nobody has held, and does not renew it: for a simulation, which has its database to itself.
func First(ctx context.Context, db *database.DB, name string) (Lease, error) {
	l := Lease{db, name, 1}
	return l, l.take(ctx, state{})
}

type state struct{ term, beat int64 }

func read(ctx context.Context, db *database.DB, name string) (s state, err error) {
	ctx, cancel := context.WithTimeout(ctx, TTL)
	defer cancel()
	if err = db.QueryRowContext(ctx, `SELECT term, beat FROM leases WHERE name = $1`, name).Scan(&s.term, &s.beat); errors.Is(err, sql.ErrNoRows) {
		return s, nil
	}
	return s, err
}

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(TTL / 6):
	}
}

func (l Lease) take(ctx context.Context, from state) error {
	return l.set(ctx, `INSERT INTO leases (name, term, beat) VALUES ($1, $2, 1)
		ON CONFLICT (name) DO UPDATE SET term = $2, beat = 1 WHERE leases.term = $3 AND leases.beat = $4`, from.term, from.beat)
}

// keep runs work, and renews the lease, until it is lost or ctx ends. A renewal that fails for any other reason
// changes nothing: the fence decides.
func (l Lease) keep(ctx context.Context, work func(context.Context, Lease)) {
	held.WithLabelValues(l.name).Set(1)
	defer held.WithLabelValues(l.name).Set(0)
	term, end := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() { work(term, l) })
	for pause(ctx); ctx.Err() == nil; pause(ctx) {
		if errors.Is(l.set(ctx, `UPDATE leases SET beat = beat + 1 WHERE name = $1 AND term = $2`), ErrLost) {
			slog.Warn("another node has taken over a lease", "lease", l.name)
			break
		}
	}
	end()
	working.Wait()
	_ = l.set(context.WithoutCancel(ctx), `UPDATE leases SET beat = 0 WHERE name = $1 AND term = $2`) // else it runs out
}

func (l Lease) set(ctx context.Context, statement string, more ...any) error {
	ctx, cancel := context.WithTimeout(ctx, TTL/2)
	defer cancel()
	return l.db.Write(ctx, func(tx database.Tx) error { return l.change(ctx, tx, statement, more...) })
}

// change runs a statement on the lease's row, which then stays locked, or returns ErrLost if it matches none.
func (l Lease) change(ctx context.Context, tx database.Tx, statement string, more ...any) error {
	if held, err := tx.Changed(ctx, statement, append([]any{l.name, l.term}, more...)...); err != nil || held {
		return err
	}
	return ErrLost
}

// Write runs a transaction that commits only if the lease is still held, however long this node has been paused.
func (l Lease) Write(ctx context.Context, change func(database.Tx) error) error {
	return l.db.Write(ctx, func(tx database.Tx) error {
		if err := l.change(ctx, tx, `UPDATE leases SET beat = beat + 1 WHERE name = $1 AND term = $2`); err != nil {
			return err
		}
		return change(tx)
	})
}
