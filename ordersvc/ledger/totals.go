package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/periodic"
)

// A Total is the balance of a whole book, or of one holder in it.
type Total struct {
	Book     Book   `json:"book"`
	Holder   string `json:"holder,omitempty"`
	Currency string `json:"currency"`
	Balance  int64  `json:"balance"`
}

func scanTotal(row database.Row) (t Total, err error) {
	err = row.Scan(&t.Book, &t.Holder, &t.Currency, &t.Balance)
	return t, err
}

// A TrialBalance is every book's total.
type TrialBalance struct {
	Books    []Total `json:"books" nullable:"false"`
	Balanced bool    `json:"balanced" doc:"In each currency, the books add up to 0."`
}

// carried is the last time, up to $1, whose totals are stored.
const carried = `(SELECT coalesce(max(up_to), 0) FROM totals WHERE up_to <= $1)`

// TrialBalance adds up all that was posted before a time.
func (l *Ledger) TrialBalance(ctx context.Context, to int64) (TrialBalance, error) {
	books, err := database.All(ctx, l.DB, scanTotal, `SELECT book, '', currency, sum(amount) FROM (
			SELECT book, currency, amount FROM totals WHERE up_to = `+carried+` AND holder = ''
			UNION ALL SELECT book, currency, amount FROM entries WHERE at >= `+carried+` AND at < $1
		) AS parts GROUP BY book, currency ORDER BY book, currency`, to)
	trial, sums := TrialBalance{books, true}, map[string]int64{}
	for _, t := range books {
		sums[t.Currency] += t.Balance
	}
	for _, sum := range sums {
		trial.Balanced = trial.Balanced && sum == 0
	}
	return trial, err
}

// held is, by currency, what an account held just before a time.
func held(ctx context.Context, q database.Querier, a Account, to int64) (map[string]int64, error) {
	const stored = `(SELECT coalesce(max(up_to), 0) FROM totals WHERE book = $2 AND holder = $3 AND up_to <= $1)`
	totals, err := database.All(ctx, q, scanTotal, `SELECT '', '', currency, sum(amount) FROM (
			SELECT currency, amount FROM totals WHERE book = $2 AND holder = $3 AND up_to = `+stored+`
			UNION ALL SELECT currency, amount FROM entries WHERE book = $2 AND holder = $3 AND at >= `+stored+` AND at < $1
		) AS parts GROUP BY currency`, to, string(a.Book), a.Holder)
	balances := map[string]int64{}
	for _, t := range totals {
		balances[t.Currency] = t.Balance
	}
	return balances, err
}

// Step stores the totals after each five minutes that have entries, once that is too long ago for one to be on its way.
// Nodes may do this at once.
func (l *Ledger) Step(ctx context.Context) error {
	const period = 5 * 60 * 1000
	for before := l.Now().UnixMilli() - period; ; {
		first, err := database.Column[int64](l.DB.QueryRowContext(ctx, `SELECT coalesce(min(at), $1) FROM entries WHERE at >= `+carried, before))
		upTo := (first/period + 1) * period
		if err != nil || upTo > before {
			return err
		}
		if err := l.carry(ctx, upTo); err != nil {
			return err
		}
	}
}

func (l *Ledger) carry(ctx context.Context, upTo int64) error {
	trial, err := l.TrialBalance(ctx, upTo)
	if err != nil {
		return err
	}
	busy, err := l.busyHolders(ctx, upTo)
	if err != nil {
		return err
	}
	totals, err := l.totalsOf(ctx, busy, upTo)
	if err != nil {
		return err
	}
	return l.DB.Write(ctx, func(tx database.Tx) error {
		for _, t := range append(totals, trial.Books...) {
			if _, err := tx.ExecContext(ctx, `INSERT INTO totals (up_to, book, holder, currency, amount) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
				upTo, string(t.Book), t.Holder, t.Currency, t.Balance); err != nil {
				return err
			}
		}
		return nil
	})
}

// entriesPerTotal is how many entries a holder has before their total is stored again.
const entriesPerTotal = 32

// busyHolders are those who have reached entriesPerTotal since the books' totals were last stored, and before a time.
func (l *Ledger) busyHolders(ctx context.Context, upTo int64) ([]Account, error) {
	return database.All(ctx, l.DB, scanAccount, `SELECT book, holder FROM (
			SELECT book, holder FROM entries WHERE at >= `+carried+` AND at < $1 AND holder <> '' GROUP BY holder, book
		) AS a WHERE $2 <= (SELECT count(*) FROM entries WHERE book = a.book AND holder = a.holder AND at < $1
			AND at >= (SELECT coalesce(max(up_to), 0) FROM totals WHERE book = a.book AND holder = a.holder AND up_to <= $1))`, upTo, entriesPerTotal)
}

func scanAccount(row database.Row) (a Account, err error) {
	err = row.Scan(&a.Book, &a.Holder)
	return a, err
}

func (l *Ledger) totalsOf(ctx context.Context, accounts []Account, to int64) ([]Total, error) {
	totals := []Total{}
	for _, a := range accounts {
		balances, err := held(ctx, l.DB, a, to)
		if err != nil {
			return nil, err
		}
		for _, currency := range slices.Sorted(maps.Keys(balances)) {
			totals = append(totals, Total{a.Book, a.Holder, currency, balances[currency]})
		}
	}
	return totals, nil
}

// Run takes a Step each minute until ctx ends.
func (l *Ledger) Run(ctx context.Context) {
	var trouble periodic.Trouble
	periodic.Run(ctx, time.Minute, func() {
		patient, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		trouble.Report(ctx, "cannot store the ledger's totals", l.Step(patient))
	})
}
