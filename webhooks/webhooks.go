// Package webhooks tells the operator's backend what happens to orders and offers, as Standard Webhooks. An event is
// queued in the transaction of the change that it tells of, and leaves the queue once the backend has answered 2xx.
package webhooks

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"sync/atomic"
	"time"

	"tiffin/dispatch"
	"tiffin/internal/database"
	"tiffin/internal/wire"
	"tiffin/ordersvc/payments"
)

// Migrations is the schema of Queue.DB.
//
//go:embed migrations
var Migrations embed.FS

// A Queue holds the events that have not been taken yet. Call Want or ReadWanted first.
type Queue struct {
	DB  *database.DB
	Now func() time.Time

	wanted atomic.Pointer[[]string]
}

// data is an event's content. It is stored without the tracking link, which no store may hold.
type data struct {
	Order  *wire.Order    `json:"order,omitempty"`
	Offer  *dispatch.News `json:"offer,omitempty"`
	Refund *refund        `json:"refund,omitempty"`
}

type refund struct {
	ID       string `json:"id"`
	Payment  string `json:"payment"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// Changed queues a change to an order.
func (q *Queue) Changed(ctx context.Context, tx database.Tx, c wire.Change) error {
	if c.Order == nil {
		return nil
	}
	return q.add(ctx, tx, "order."+c.Event, c.Order.ID, c.At, data{Order: c.Order})
}

// Refunded queues news that the provider has made a refund.
func (q *Queue) Refunded(ctx context.Context, tx database.Tx, o wire.Order, r payments.Refund, currency string) error {
	return q.add(ctx, tx, "order.refund", o.ID, q.Now().UnixMilli(), data{Order: &o, Refund: &refund{r.ID, r.Payment, r.Amount, currency}})
}

// Offered queues news of an offer.
func (q *Queue) Offered(ctx context.Context, tx database.Tx, n dispatch.News) error {
	return q.add(ctx, tx, "offer."+string(n.Outcome), n.ID, n.At, data{Offer: &n})
}

func (q *Queue) add(ctx context.Context, tx database.Tx, kind, subject string, at int64, d data) error {
	if !q.wants(kind) {
		return nil
	}
	now := q.Now()
	_, err := tx.ExecContext(ctx, `INSERT INTO webhooks (id, type, subject, at, data, since, due, tries, error) VALUES ($1, $2, $3, $4, $5, $6, $6, 0, '')`,
		fmt.Sprintf("%s%.12s", firstID(now), rand.Text()), kind, subject, at, database.JSON{Of: d}, now.UnixMilli())
	return err
}

// firstID sorts before the id of every event from a time on. It is made of digits, which every collation orders alike.
func firstID(t time.Time) string { return fmt.Sprintf("msg_%017d", t.UnixMicro()) }
