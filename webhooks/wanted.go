package webhooks

import (
	"context"
	"path"
	"slices"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/periodic"
)

// Types are the kinds of event.
var Types = []string{
	"order.import", "order.place", "order.pay", "order.accept", "order.reject", "order.withdraw", "order.ready",
	"order.assign", "order.unassign", "order.resequence", "order.pickup", "order.deliver", "order.cancel",
	"order.near_pickup", "order.near_dropoff", "order.remind", "order.escalate", "order.rescue", "order.refund",
	"offer.open", "offer.accepted", "offer.declined", "offer.expired", "offer.withdrawn",
}

// Matches reports whether a pattern such as "order.*" takes in a type.
func Matches(pattern, kind string) bool {
	matches, _ := path.Match(pattern, kind)
	return matches
}

// Want sets the types that are queued. They are kept in the database, so that a node which was not told loses no event.
func (q *Queue) Want(ctx context.Context, patterns ...string) error {
	q.wanted.Store(&patterns)
	return q.DB.Exec(ctx, `UPDATE webhooks_wanted SET patterns = $1 WHERE patterns <> $1`, database.JSON{Of: patterns})
}

// ReadWanted takes up what any node last gave to Want.
func (q *Queue) ReadWanted(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var patterns []string
	err := q.DB.QueryRowContext(ctx, `SELECT patterns FROM webhooks_wanted`).Scan(database.JSON{Of: &patterns})
	if err == nil {
		q.wanted.Store(&patterns)
	}
	return err
}

// FollowWanted does so every second until ctx ends.
func (q *Queue) FollowWanted(ctx context.Context) {
	periodic.Run(ctx, time.Second, func() { _ = q.ReadWanted(ctx) }) // the old ones stand, and the database's trouble is logged elsewhere
}

func (q *Queue) wants(kind string) bool {
	return slices.ContainsFunc(*q.wanted.Load(), func(pattern string) bool { return Matches(pattern, kind) })
}
