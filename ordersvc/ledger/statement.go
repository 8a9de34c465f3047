package ledger

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"tiffin/internal/api"
	"tiffin/internal/database"
)

// A StatementLine is one entry of an account. It says nothing of the posting's other accounts.
type StatementLine struct {
	At         int64  `json:"at"`
	Kind       Kind   `json:"kind" enum:"payment,stray_payment,delivery,cancellation,handover,goodwill,refund,payout"`
	Order      string `json:"order,omitempty"`
	Reference  string `json:"reference,omitempty" doc:"The provider's id of a payment or a refund, or the reference of a payout."`
	Currency   string `json:"currency"`
	Amount     int64  `json:"amount" doc:"Above 0, it adds to what the holder is owed."`
	Commission int64  `json:"commission,omitempty" doc:"For a restaurant: what was taken off the price of the food."`
}

// A cursor is a place in a statement: lines are in order of time, and then of posting.
type cursor struct {
	at      int64
	posting string
}

func (c cursor) String() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", c.at, c.posting))
}

func parseCursor(text string) (cursor, error) {
	plain, _ := base64.RawURLEncoding.DecodeString(text)
	millis, posting, _ := strings.Cut(string(plain), " ")
	at, err := strconv.ParseInt(millis, 10, 64)
	c := cursor{at, posting}
	if err != nil || c.String() != text || strings.ContainsRune(posting, 0) || strings.ToValidUTF8(posting, "") != posting {
		return c, api.Fail(http.StatusUnprocessableEntity, "after must be the next of an earlier page")
	}
	return c, nil
}

// lines reads up to limit lines that follow a cursor and are before a time. next is nil if there are no more.
func (l *Ledger) lines(ctx context.Context, a Account, after cursor, to int64, limit int) (lines []StatementLine, next *cursor, err error) {
	lines = []StatementLine{}
	err = database.Each(ctx, l.DB, func(row database.Row) error {
		if len(lines) == limit {
			next = &after
			return nil
		}
		var (
			line    StatementLine
			payment string
		)
		err := row.Scan(&after.posting, &line.At, &line.Currency, &line.Amount, &line.Kind, &line.Order, &line.Reference, &payment, &line.Commission)
		if line.Kind == kindPayment || line.Kind == kindStray {
			line.Reference = payment
		}
		if a.Book != Restaurant {
			line.Commission = 0
		}
		lines, after.at = append(lines, line), line.At
		return err
	}, `SELECT e.posting, e.at, e.currency, e.amount, p.kind, p.order_id, p.reference, p.payment, p.commission
		FROM entries e JOIN postings p ON p.id = e.posting
		WHERE e.book = $1 AND e.holder = $2 AND (e.at, e.posting) > ($3, $4) AND e.at < $5 ORDER BY e.at, e.posting LIMIT $6`,
		string(a.Book), a.Holder, after.at, after.posting, to, limit+1)
	return lines, next, err
}

// A Balance is what an account held, in one currency, at the start and at the end of a period.
type Balance struct {
	Currency string `json:"currency"`
	Opening  int64  `json:"opening"`
	Closing  int64  `json:"closing" doc:"Above 0, the holder is owed this."`
}

func (l *Ledger) balances(ctx context.Context, a Account, from, to int64) (balances []Balance, err error) {
	opening, err := held(ctx, l.DB, a, from)
	if err != nil {
		return nil, err
	}
	closing, err := held(ctx, l.DB, a, to)
	for _, currency := range slices.Sorted(maps.Keys(closing)) {
		balances = append(balances, Balance{currency, opening[currency], closing[currency]})
	}
	return balances, err
}

// holders lists the accounts of a book that are not at 0, for up to limit holders who follow one. next is "" if there
// are no more.
func (l *Ledger) holders(ctx context.Context, book Book, after string, limit int) (totals []Total, next string, err error) {
	// DISTINCT would read all of each holder's entries. This steps from one holder to the next.
	accounts, err := database.All(ctx, l.DB, scanAccount, `WITH RECURSIVE steps (holder, step) AS (
			SELECT CAST($2 AS TEXT), 0
			UNION ALL SELECT (SELECT min(holder) FROM entries WHERE book = $1 AND holder > steps.holder), step + 1
			FROM steps WHERE holder IS NOT NULL AND step < $3
		) SELECT CAST($1 AS TEXT), holder FROM steps WHERE step > 0 AND holder IS NOT NULL ORDER BY step`, string(book), after, limit)
	if err != nil {
		return nil, "", err
	}
	if len(accounts) == limit {
		next = accounts[limit-1].Holder
	}
	totals, err = l.totalsOf(ctx, accounts, math.MaxInt64)
	return slices.DeleteFunc(totals, func(t Total) bool { return t.Balance == 0 }), next, err
}
