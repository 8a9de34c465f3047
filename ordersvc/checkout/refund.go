package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"tiffin/internal/database"
	"tiffin/ordersvc/payments"
)

// A refund is a row of the table refunds.
type refund struct {
	id, payment, order, currency, trouble string
	amount, owedAt, tryAt                 int64
	attempt, tries                        int
}

const refundColumns = `id, payment, order_id, currency, trouble, amount, owed_at, try_at, attempt, tries`

func refunds(ctx context.Context, q database.Querier, where string, args ...any) ([]refund, error) {
	return database.All(ctx, q, func(row database.Row) (r refund, err error) {
		err = row.Scan(&r.id, &r.payment, &r.order, &r.currency, &r.trouble, &r.amount, &r.owedAt, &r.tryAt, &r.attempt, &r.tries)
		return r, err
	}, `SELECT `+refundColumns+` FROM refunds WHERE `+where, args...)
}

// key is the same until the provider has said that the refund made under it failed, so no two can both succeed.
func (r refund) key() string { return fmt.Sprint(r.id, "-", r.attempt) }

func (s *Service) owe(ctx context.Context, tx database.Tx, r refund) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO refunds (`+refundColumns+`) VALUES ($1, $2, $3, $4, '', $5, $6, $6, 1, 0)`,
		cmp.Or(r.id, r.payment), r.payment, r.order, r.currency, r.amount, s.now())
	return err
}

func (s *Service) makeRefunds(ctx context.Context, now int64) (int, error) {
	due, err := refunds(ctx, s.DB, `try_at > 0 AND try_at <= $1 ORDER BY try_at, id LIMIT $2`, now, batch)
	if err != nil {
		return 0, err
	}
	return work(ctx, s, due, func(tx database.Tx, r *refund) (bool, error) {
		wait := min(s.pause()<<min(r.tries, 30), 720*s.pause()) // up to an hour
		return tx.Changed(ctx, `UPDATE refunds SET try_at = $3, tries = tries + 1 WHERE id = $1 AND try_at = $2`, r.id, r.tryAt, now+wait)
	}, func(r refund) error {
		made, err := call(ctx, s, "refund", func(ctx context.Context) (payments.Refund, error) {
			return s.Provider.Refund(ctx, r.key(), r.payment, r.amount)
		})
		var trouble string
		switch {
		case errors.Is(err, payments.ErrRefused):
			trouble = "refused"
		case err != nil:
			trouble = "silent"
		case made.State != payments.Pending || r.trouble == "" || r.trouble == "failed": // the other troubles are over
			made.Key, made.Payment = r.key(), r.payment
			return s.hearRefund(ctx, made)
		}
		return errors.Join(err, s.DB.Exec(ctx, `UPDATE refunds SET trouble = $2 WHERE id = $1`, r.id, trouble))
	})
}

// Followed returns the payments whose refund is going well, and has a question to the provider due after a time.
func Followed(ctx context.Context, q database.Querier, since time.Time) (map[string]bool, error) {
	ids, err := database.All(ctx, q, database.Column[string], `SELECT payment FROM refunds WHERE try_at > 0 AND try_at > $1 AND trouble = ''`, since.UnixMilli())
	followed := make(map[string]bool, len(ids))
	for _, id := range ids {
		followed[id] = true
	}
	return followed, err
}

var troubles = map[string]string{
	"":        "The payment provider has not finished it.",
	"silent":  "The payment provider does not answer.",
	"refused": "The payment provider refuses it.",
	"failed":  "The payment provider could not make it.",
}

// EachOverdue visits the refunds that keep failing, and those that have been pending for a day.
func (s *Service) EachOverdue(ctx context.Context, visit func(order string, since int64, why string)) error {
	overdue, err := refunds(ctx, s.DB, `try_at > 0 AND (tries > 3 AND trouble <> '' OR owed_at < $1)`, s.now()-(24*time.Hour).Milliseconds())
	for _, r := range overdue {
		visit(r.order, r.owedAt, fmt.Sprintf("A refund of payment %s is owed. %s", r.payment, troubles[r.trouble]))
	}
	return err
}
