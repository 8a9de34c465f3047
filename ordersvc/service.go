// Package ordersvc owns orders, shifts and who carries what. Every change is one transaction, which also leaves a
// note in the outbox for the rest of the server.
package ordersvc

import (
	"context"
	"database/sql"
	"embed"
	"net/http"
	"slices"
	"sync"

	"tiffin/internal/api"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// Migrations is the schema of the database that New takes.
//
//go:embed migrations
var Migrations embed.FS

// Service is the order service.
type Service struct {
	db        *database.DB
	listeners []func(wire.Change)

	relaying sync.Mutex
	relayed  int64 // the last row of the outbox that the listeners have heard
}

// New makes the service.
func New(db *database.DB) *Service { return &Service{db: db} }

// write runs a transaction, and returns once the listeners have heard of what it changed.
func (s *Service) write(ctx context.Context, change func(*sql.Tx) error) error {
	if err := s.db.Write(ctx, change); err != nil {
		return err
	}
	return s.relay(context.WithoutCancel(ctx))
}

// saveOrder writes an order, raises the version of its rider and of the one it had before, and posts the change.
func saveOrder(ctx context.Context, tx *sql.Tx, o wire.Order, riderBefore string) error {
	if err := putOrder(ctx, tx, o); err != nil {
		return err
	}
	change := wire.Change{Order: &o}
	for _, id := range slices.Compact([]string{riderBefore, o.Rider}) {
		if id == "" {
			continue
		}
		if err := touchRider(ctx, tx, id); err != nil {
			return err
		}
		rider, err := getRider(ctx, tx, id)
		if err != nil {
			return err
		}
		change.Riders = append(change.Riders, rider)
	}
	return post(ctx, tx, change)
}

// statedTime is the time that a client gives for something it did, or now if it gives none.
func statedTime(at, now int64) (int64, error) {
	switch {
	case at == 0:
		return now, nil
	case at > now+wire.MaxAhead:
		return 0, api.Fail(http.StatusUnprocessableEntity, "at is over 2 minutes in the future")
	case at < now-wire.MaxAge-wire.MaxAhead: // a clock that runs behind gets the same allowance
		return 0, api.Fail(http.StatusUnprocessableEntity, "at is over 7 days back")
	}
	return min(at, now), nil
}
