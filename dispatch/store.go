package dispatch

import (
	"context"
	"embed"

	"tiffin/dispatch/planner"
	"tiffin/internal/database"
)

// Migrations is the schema that dispatch needs.
//
//go:embed migrations
var Migrations embed.FS

const recordColumns = `rider, made_at, outcome, closed_at, cause, terms`

func (r *record) fields() []any {
	return []any{&r.rider, &r.madeAt, &r.outcome, &r.closedAt, &r.cause, database.JSON{Of: &r.terms}}
}

func readOffers(ctx context.Context, q database.Querier, where string, args ...any) ([]record, error) {
	return database.All(ctx, q, func(row database.Row) (r record, err error) {
		err = row.Scan(r.fields()...)
		return r, err
	}, `SELECT `+recordColumns+` FROM offers WHERE `+where, args...)
}

// insertOffer fails if the rider or one of the orders has an open offer.
func (d *Dispatcher) insertOffer(ctx context.Context, tx database.Tx, r record, why planner.Explanation) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO offers (id, `+recordColumns+`, explanation) VALUES ($1, $2, $3, 'open', 0, '', $4, $5)`,
		r.ID, r.rider, r.madeAt, database.JSON{Of: r.terms}, database.JSON{Of: why})
	for i := 0; err == nil && i < len(r.Orders); i++ {
		_, err = tx.ExecContext(ctx, `INSERT INTO offered (offer_id, order_id, is_open) VALUES ($1, $2, TRUE)`, r.ID, r.Orders[i])
	}
	if err == nil && d.Posted != nil {
		err = d.Posted(ctx, tx, News{r.Offer, r.rider, open, "", r.madeAt})
	}
	return err
}

// closeOffer stores r's outcome, unless the offer has one. Of several who try at once, one wins.
func (d *Dispatcher) closeOffer(ctx context.Context, tx database.Tx, r record) (won bool, err error) {
	won, err = tx.Changed(ctx, `UPDATE offers SET outcome = $2, closed_at = $3, cause = $4 WHERE id = $1 AND outcome = 'open'`,
		r.ID, r.outcome, r.closedAt, r.cause)
	if err != nil || !won {
		return false, err
	}
	_, err = tx.ExecContext(ctx, `UPDATE offered SET is_open = FALSE WHERE offer_id = $1`, r.ID)
	if err == nil && d.Posted != nil {
		err = d.Posted(ctx, tx, News{r.Offer, r.rider, r.outcome, r.cause, r.closedAt})
	}
	return err == nil, err
}

// Snags says, by order, why dispatch can't find it a rider. It may still list an order that has one by now.
func Snags(ctx context.Context, q database.Querier) (map[string]string, error) {
	snags := map[string]string{}
	return snags, database.Each(ctx, q, func(row database.Row) error {
		var order, why string
		err := row.Scan(&order, &why)
		snags[order] = why
		return err
	}, `SELECT order_id, why FROM snags`)
}

// putSnag removes the order's snag if why is "".
func putSnag(ctx context.Context, tx database.Tx, order, why string) (err error) {
	if why == "" {
		_, err = tx.ExecContext(ctx, `DELETE FROM snags WHERE order_id = $1`, order)
	} else {
		_, err = tx.ExecContext(ctx, `INSERT INTO snags (order_id, why) VALUES ($1, $2) ON CONFLICT (order_id) DO UPDATE SET why = $2`, order, why)
	}
	return err
}

// prune deletes the offers made before a time, a few at once, and the snags of orders that have ended.
func prune(ctx context.Context, db *database.DB, before int64) error {
	_, err := db.InParts(ctx, `DELETE FROM offers WHERE id IN (SELECT id FROM offers WHERE made_at < $2 AND outcome <> 'open' ORDER BY made_at LIMIT $1)`, before)
	if err != nil {
		return err
	}
	return db.Exec(ctx, `DELETE FROM snags WHERE NOT EXISTS (SELECT 1 FROM orders WHERE id = snags.order_id AND is_open)`)
}
