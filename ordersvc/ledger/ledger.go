// Package ledger keeps the books: who has paid what, and who is owed what. It is double-entry and append-only, and is
// written in the transaction of the change that it records. It also owns the cancellation table, statements, and the
// comparison with the payment provider. Money is in minor units.
package ledger

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"tiffin/internal/database"
)

// Migrations is the ledger's schema. It goes in the orders' database.
//
//go:embed migrations
var Migrations embed.FS

// A Ledger is the books of one deployment.
type Ledger struct {
	DB  *database.DB
	Now func() time.Time
	// Commission is the platform's part of the food, in hundredths of a percent, for orders paid from now on.
	Commission int64
}

// A Book is a kind of account.
type Book string

// The books. The first three have an account for each party, and the others have one account.
const (
	Customer   Book = "customer"
	Restaurant Book = "restaurant"
	Rider      Book = "rider"
	Platform   Book = "platform" // what the operator has earned
	Tax        Book = "tax"      // collected, and not yet passed on
	Provider   Book = "provider" // below 0 by what the payment provider holds
	Bank       Book = "bank"     // the other side of payouts
)

// An Account is one holder's place in a book.
type Account struct {
	Book   Book
	Holder string
}

// A Kind is what a posting records.
type Kind string

// The kinds.
const (
	kindPayment      Kind = "payment"
	kindStray        Kind = "stray_payment"
	kindDelivery     Kind = "delivery"
	kindCancellation Kind = "cancellation"
	kindHandover     Kind = "handover"
	kindGoodwill     Kind = "goodwill"
	kindRefund       Kind = "refund"
	kindPayout       Kind = "payout"
)

// A posting is one movement of money. The schema says what its fields hold.
type posting struct {
	id                                  string
	kind                                Kind
	at, placedAt                        int64
	order, payment, reference, currency string
	amount, commission, owed            int64
}

const postingColumns = `id, kind, at, order_id, placed_at, payment, reference, currency, amount, commission, owed`

func scanPosting(row database.Row) (p posting, err error) {
	err = row.Scan(&p.id, &p.kind, &p.at, &p.order, &p.placedAt, &p.payment, &p.reference, &p.currency, &p.amount, &p.commission, &p.owed)
	return p, err
}

func getPosting(ctx context.Context, q database.Querier, id string) (posting, error) {
	return scanPosting(q.QueryRowContext(ctx, `SELECT `+postingColumns+` FROM postings WHERE id = $1`, id))
}

type entry struct {
	account Account
	amount  int64
}

func transfer(amount int64, from, to Account) []entry { return []entry{{from, -amount}, {to, amount}} }

var errPostedOtherwise = errors.New("it is in the ledger already, with another amount or order")

// post adds a posting unless one with its id is there, and returns the one that stands.
func (l *Ledger) post(ctx context.Context, tx database.Tx, p posting, entries []entry) (posting, error) {
	p.at = l.Now().UnixMilli()
	var (
		sum  int64
		rows []string
		args = []any{p.at, p.id, p.currency}
	)
	for _, e := range entries {
		if sum += e.amount; e.amount != 0 {
			rows = append(rows, fmt.Sprintf("($1, $2, $3, $%d, $%d, $%d)", len(args)+1, len(args)+2, len(args)+3))
			args = append(args, string(e.account.Book), e.account.Holder, e.amount)
		}
	}
	if sum != 0 {
		return p, fmt.Errorf("posting %s: it is out of balance by %d", p.id, sum)
	}
	added, err := tx.Changed(ctx, `INSERT INTO postings (`+postingColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (id) DO NOTHING`, p.id, string(p.kind), p.at, p.order, p.placedAt, p.payment, p.reference, p.currency, p.amount, p.commission, p.owed)
	if err != nil {
		return p, fmt.Errorf("posting %s: %w", p.id, err)
	}
	if !added {
		first, err := getPosting(ctx, tx, p.id)
		if err == nil && (first.amount != p.amount || first.currency != p.currency || first.order != p.order) {
			err = fmt.Errorf("posting %s: %w", p.id, errPostedOtherwise)
		}
		return first, err
	}
	if len(rows) > 0 {
		_, err = tx.ExecContext(ctx, `INSERT INTO entries (at, posting, currency, book, holder, amount) VALUES `+strings.Join(rows, ", "), args...)
	}
	if err == nil { // there are none, unless a clock is wrong
		_, err = tx.ExecContext(ctx, `DELETE FROM totals WHERE up_to > $1`, p.at)
	}
	return p, err
}
