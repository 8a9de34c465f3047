// Package switches lets agents turn optional features off and on, on every node, without a restart.
package switches

import (
	"context"
	"embed"
	"sync"
	"sync/atomic"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/peers"
	"tiffin/internal/periodic"
)

// Migrations is the schema of the database that New takes.
//
//go:embed migrations
var Migrations embed.FS

// A Switch is one optional feature's. A nil Switch is on.
type Switch struct {
	name, whenOff string
	off           atomic.Bool
}

// On is cheap enough to ask for every fix.
func (s *Switch) On() bool { return s == nil || !s.off.Load() }

// A flip is the last change to a switch.
type flip struct {
	Name    string
	Version int64
	On      bool
	By      string
	At      int64
}

// A Board is one node's switches.
type Board struct {
	db   *database.DB
	news peers.Subject[flip, bool]

	mu       sync.Mutex
	switches []*Switch
	flips    map[string]flip
}

// New reads how the switches were left.
func New(ctx context.Context, db *database.DB, bus *peers.Bus) (*Board, error) {
	b := &Board{db: db, flips: map[string]flip{}}
	b.news = bus.Handle("switches", b.apply)
	if err := db.Migrate(ctx, "switches", Migrations); err != nil {
		return nil, err
	}
	return b, b.read(ctx)
}

// Add makes a feature's switch. whenOff tells agents what turning it off does.
func (b *Board) Add(name, whenOff string) *Switch {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &Switch{name: name, whenOff: whenOff}
	last, flipped := b.flips[name]
	s.off.Store(flipped && !last.On)
	b.switches = append(b.switches, s)
	return s
}

// Run catches up with any flip whose news did not reach this node, until ctx ends.
func (b *Board) Run(ctx context.Context) {
	const every = 2 * time.Second
	periodic.Run(ctx, every, func() {
		ctx, cancel := context.WithTimeout(ctx, every)
		defer cancel()
		_ = b.read(ctx) // while the database is away, switches stay as they are
	})
}

func (b *Board) read(ctx context.Context) error {
	return database.Each(ctx, b.db, func(row database.Row) error {
		var f flip
		err := row.Scan(&f.Name, &f.Version, &f.On, &f.By, &f.At)
		if err == nil {
			b.apply(f)
		}
		return err
	}, `SELECT name, version, is_on, flipped_by, flipped_at FROM switches`)
}

func (b *Board) apply(f flip) (newer bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f.Version <= b.flips[f.Name].Version {
		return false
	}
	b.flips[f.Name] = f
	for _, s := range b.switches {
		if s.name == f.Name {
			s.off.Store(!f.On)
		}
	}
	return true
}

func (b *Board) set(ctx context.Context, f flip) error {
	err := b.db.Write(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `INSERT INTO switches VALUES ($1, 1, $2, $3, $4) ON CONFLICT (name)
			DO UPDATE SET version = switches.version + 1, is_on = $2, flipped_by = $3, flipped_at = $4 RETURNING version`,
			f.Name, f.On, f.By, f.At).Scan(&f.Version)
	})
	if err == nil {
		_, _ = b.news.Ask(ctx, f) // it is stored, so a node that Redis can't reach finds it by Run
	}
	return err
}
