package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tiffin/internal/database"
	"tiffin/ordersvc/payments"
)

// A Fault is a kind of difference.
type Fault string

// The faults.
const (
	MissingHere   Fault = "missing_here"    // the provider has it, and the ledger does not
	MissingThere  Fault = "missing_there"   // the reverse
	OtherAmount   Fault = "other_amount"    // or currency
	ChargedTwice  Fault = "charged_twice"   // a second payment for one order has not gone back
	RefundOwed    Fault = "refund_owed"     // and not made
	RefundNotOwed Fault = "refund_not_owed" // more went back than the cancellation table gives
	Unbalanced    Fault = "unbalanced"      // a posting's entries don't add up to 0
)

// A Difference is something that a person must look into.
type Difference struct {
	Fault  Fault  `json:"fault"`
	About  string `json:"about"` // "payment" or "refund" and the provider's id; or the posting
	Order  string `json:"order,omitempty"`
	Detail string `json:"detail"`
}

// A Report is what Reconcile found.
type Report struct {
	Matched     int          `json:"matched"`   // payments and refunds
	InFlight    int          `json:"in_flight"` // too young to judge
	Foreign     int          `json:"foreign"`   // on the provider's account, and nothing to do with Tiffin
	Differences []Difference `json:"differences"`
}

// A Lister is the provider's side of the books.
type Lister interface {
	Payments(ctx context.Context, from, to time.Time) ([]payments.Payment, error)
	Refunds(ctx context.Context, from, to time.Time) ([]payments.Refund, error)
}

// A Scope is what Reconcile looks at.
type Scope struct {
	From, To time.Time
	// What one side has had for less than Grace may still be on its way to the other.
	Grace time.Duration
	// Followed are the payments whose refund a server was still asking the provider about, just before the call. A bank
	// may finish one days after it began, and the provider does not say when.
	Followed map[string]bool
}

// skew is how far the provider's clock may be from ours, in milliseconds.
const skew = 10 * 60 * 1000

// A comparison is one run of Reconcile. Both sides are keyed by the id of the posting.
type comparison struct {
	Report
	db        *database.DB
	provider  Lister
	began     int64
	settledBy int64 // what began before this should be on both sides
	here      map[string]posting
	there     map[string]record
}

// Reconcile compares the ledger with the provider, both ways. It takes what either side dates in a period, and looks
// for its match at any date. Refunds that are owed are reported however old. It only reads, so it can run beside a server.
func (l *Ledger) Reconcile(ctx context.Context, provider Lister, scope Scope) (Report, error) {
	from, to := scope.From.UnixMilli(), scope.To.UnixMilli()
	c := &comparison{
		db: l.DB, provider: provider, began: l.Now().UnixMilli(), settledBy: l.Now().Add(-scope.Grace).UnixMilli(),
		here: map[string]posting{}, there: map[string]record{}, Differences: []Difference{},
	}
	if err := c.gather(ctx, from, to); err != nil {
		return Report{}, err
	}
	c.comparePostings()
	c.compareRecords(from, to, scope.Followed)
	if err := cmp.Or(c.checkRefunds(ctx, to), c.checkBalance(ctx, from, to)); err != nil {
		return Report{}, err
	}
	slices.SortFunc(c.Differences, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(a.Fault, b.Fault), strings.Compare(a.About, b.About))
	})
	return c.Report, nil
}

func (c *comparison) differs(fault Fault, about, order, format string, args ...any) {
	c.Differences = append(c.Differences, Difference{fault, about, order, fmt.Sprintf(format, args...)})
}

// comparePostings judges all that the ledger has. It is posted only on the provider's word, so none of it is in flight.
func (c *comparison) comparePostings() {
	for id, p := range c.here {
		switch r, found := c.there[id]; {
		case !found:
			c.differs(MissingThere, id, p.order, "the ledger has %d %s, and the provider has nothing", p.amount, p.currency)
		case r.state == payments.Failed:
			c.differs(MissingThere, id, p.order, "the ledger has %d %s, and the provider says that it failed", p.amount, p.currency)
		case r.amount != p.amount || cmp.Or(r.currency, p.currency) != p.currency:
			c.differs(OtherAmount, id, p.order, "the ledger has %d %s, and the provider %d %s", p.amount, p.currency, r.amount, cmp.Or(r.currency, p.currency))
		case r.payment != p.payment:
			c.differs(MissingThere, id, p.order, "the ledger has it on payment %s, and the provider on %s", p.payment, r.payment)
		default:
			c.Matched++
		}
	}
}

// compareRecords judges what only the provider has.
func (c *comparison) compareRecords(from, to int64, followed map[string]bool) {
	first := map[string]posting{} // by session: a payment on it, if possible one that the ledger knows
	for _, id := range slices.Sorted(maps.Keys(c.there)) {
		if r := c.there[id]; r.session != "" && first[r.session].order == "" {
			first[r.session] = posting{payment: r.payment, order: c.here[id].order}
		}
	}
	for id, r := range c.there {
		if _, known := c.here[id]; known || r.at < from || r.at >= to || r.state == payments.Failed {
			continue
		}
		switch other := first[r.session]; {
		case !r.ours && r.order == "":
			c.Foreign++
		case r.at >= c.settledBy || r.state == payments.Pending || r.ours && r.state == payments.Refunded && followed[r.payment]:
			c.InFlight++
		case r.session != "" && other.payment != r.payment:
			c.differs(ChargedTwice, id, other.order, "the provider took %d %s besides payment %s, and the ledger does not have it", r.amount, r.currency, other.payment)
		case r.session != "":
			c.differs(MissingHere, id, "", "the provider took %d %s on %s, and the ledger has nothing", r.amount, r.currency, r.session)
		default:
			c.differs(MissingHere, id, r.order, "the provider gave back %d of payment %s, and the ledger has nothing", r.amount, r.payment)
		}
	}
}

// checkBalance finds postings whose entries have been tampered with or lost.
func (c *comparison) checkBalance(ctx context.Context, from, to int64) error {
	return database.Each(ctx, c.db, func(row database.Row) error {
		var (
			id  string
			sum int64
		)
		err := row.Scan(&id, &sum)
		c.differs(Unbalanced, id, c.here[id].order, "its entries add up to %d", sum)
		return err
	}, `SELECT posting, sum(amount) FROM entries WHERE at >= $1 AND at < $2 GROUP BY posting, currency HAVING sum(amount) <> 0`, from, to)
}
