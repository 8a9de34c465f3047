// Package ordersvc owns orders, shifts and who carries what. Every change is one transaction, which also leaves a
// note in the outbox for the rest of the server.
package ordersvc

import (
	"context"
	"embed"
	"net/http"
	"slices"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// Migrations is the schema of the database that New takes.
//
//go:embed migrations
var Migrations embed.FS

// An Announcer makes changes visible on every node. It may be given the same change again, or an older one.
type Announcer func(context.Context, []wire.Change) error

// Service is the order service. Any number of nodes may run it on one database.
//
// Lock order: orders by id, then riders by id.
type Service struct {
	db      *database.DB
	lookups lookups
	// Announce must be set before the service is used.
	Announce Announcer
	Promise  Promiser // may be nil
	// AnswerWithin is how long a restaurant has to answer an order that is paid for.
	AnswerWithin time.Duration
	// CookTime says how long a kitchen that states no time will take. It may be nil.
	CookTime func(context.Context, database.Querier, wire.Order) (time.Duration, error)
	// Charge says what it would cost an order's customer to cancel it now. It may be nil.
	Charge func(wire.Order) int64
	// Effects run in the transaction of every new version of an order, once its row is written and before its riders are
	// locked. before is empty for a new order. An error undoes the move.
	Effects []func(ctx context.Context, tx database.Tx, before, after wire.Order) error
	// Posted runs in the transaction of every change, arrivals and notices too. It may be nil.
	Posted func(context.Context, database.Tx, wire.Change) error
	// Now is the clock of all that deals with orders. A simulation sets its own.
	Now func() time.Time
}

// New makes the service.
func New(db *database.DB) *Service {
	return &Service{db: db, Now: time.Now}
}

// A subject is what a transaction locks, and what its row in the outbox is about.
type subject string

func orderSubject(id string) subject { return subject("order " + id) }
func riderSubject(id string) subject { return subject("rider " + id) }

// write runs a transaction with its subject locked, and returns once every change to the subject is visible. If it
// fails after the commit, the same call sent again changes nothing more, and finishes the announcing.
func (s *Service) write(ctx context.Context, about subject, change func(database.Tx) error) error {
	return s.writeAll(ctx, []subject{about}, change)
}

func (s *Service) writeAll(ctx context.Context, subjects []subject, change func(database.Tx) error) error {
	err := s.db.Write(ctx, func(tx database.Tx) error {
		if err := lock(ctx, tx, subjects); err != nil {
			return err
		}
		return change(tx)
	})
	for i := 0; err == nil && i < len(subjects); i++ {
		err = s.announce(ctx, subjects[i])
	}
	return err
}

func lock(ctx context.Context, tx database.Tx, subjects []subject) error {
	for _, about := range slices.Compact(slices.Sorted(slices.Values(subjects))) {
		if err := tx.Lock(ctx, string(about)); err != nil {
			return err
		}
	}
	return nil
}

// saveOrder writes an order, raises the version of its rider and of the one it had before, and posts the change.
func (s *Service) saveOrder(ctx context.Context, tx database.Tx, change wire.Change, before wire.Order) error {
	o := change.Order
	o.DropOutdated()
	if err := putOrder(ctx, tx, *o); err != nil {
		return err
	}
	for _, effect := range s.Effects {
		if err := effect(ctx, tx, before, *o); err != nil {
			return err
		}
	}
	for _, id := range slices.Compact([]string{min(before.Rider, o.Rider), max(before.Rider, o.Rider)}) {
		if id == "" {
			continue
		}
		if err := tx.Lock(ctx, string(riderSubject(id))); err != nil {
			return err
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
	return s.post(ctx, tx, orderSubject(o.ID), o.Version, change)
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
	return at, nil
}
