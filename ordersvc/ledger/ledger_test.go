package ledger

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/database"
	"tiffin/internal/database/databasetest"
	"tiffin/internal/wire"
)

const forever = 1 << 60

// books is a ledger whose clock the test sets, with a commission of 20%.
type books struct {
	*Ledger
	t   testing.TB
	now time.Time
}

func newBooks(t testing.TB, db *database.DB) *books {
	b := &books{t: t, now: time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)}
	b.Ledger = &Ledger{DB: db, Now: func() time.Time { return b.now }, Commission: 20_00}
	return b
}

func each(t *testing.T, test func(*testing.T, *books)) {
	databasetest.Each(t, Migrations, func(t *testing.T, db *database.DB) { test(t, newBooks(t, db)) })
}

func (b *books) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *books) write(change func(database.Tx) error) {
	b.t.Helper()
	b.must(b.DB.Write(b.t.Context(), change))
}

func (b *books) capture(o wire.Order) {
	b.write(func(tx database.Tx) error { return b.Captured(b.t.Context(), tx, o, "p-"+o.ID) })
}

// end delivers an order, or cancels it if there is a cause.
func (b *books) end(o wire.Order, cause wire.Cause) (refund int64) {
	after := o
	if after.State, after.Cause = wire.Cancelled, cause; cause == "" {
		after.State = wire.Delivered
	}
	b.write(func(tx database.Tx) (err error) { refund, err = b.Ended(b.t.Context(), tx, o, after); return err })
	return refund
}

func (b *books) stray(o wire.Order, payment string, amount int64) (refund int64) {
	b.write(func(tx database.Tx) (err error) {
		refund, err = b.Stray(b.t.Context(), tx, o, Payment{payment, amount, "INR"})
		return err
	})
	return refund
}

func (b *books) refund(o wire.Order, payment string, amount int64) {
	b.write(func(tx database.Tx) error { return b.Refunded(b.t.Context(), tx, o, payment, "r-"+payment, amount) })
}

// shows checks the books that are not at 0.
func (b *books) shows(want map[Book]int64) {
	b.t.Helper()
	trial, err := b.TrialBalance(b.t.Context(), forever)
	b.must(err)
	got := map[Book]int64{}
	for _, total := range trial.Books {
		if total.Balance != 0 {
			got[total.Book] = total.Balance
		}
	}
	if !trial.Balanced || !maps.Equal(got, want) {
		b.t.Errorf("the books are %+v, not %v", trial, want)
	}
}

func TestEachStepIsPostedOnceAtTheCommissionOfItsPayment(t *testing.T) {
	each(t, func(t *testing.T, b *books) {
		eaten, dropped := meal("o1", wire.PickedUp), meal("o2", wire.Accepted)
		for range 2 {
			b.capture(eaten)
			b.capture(dropped)
			b.Commission = 90_00
			refunds := []int64{b.end(eaten, ""), b.end(dropped, wire.ByCustomer), b.stray(eaten, "second", 7), b.stray(eaten, "p-o1", 1180), b.end(meal("unpaid", wire.Placed), wire.Unpaid)}
			if !slices.Equal(refunds, []int64{0, 80, 7, 0, 0}) {
				t.Errorf("the refunds owed are %v", refunds)
			}
			b.refund(dropped, "p-o2", 80)
			b.shows(map[Book]int64{Provider: -2287, Customer: 7, Restaurant: 1600, Rider: 180, Tax: 100, Platform: 400})
		}
		for what, change := range map[string]func(database.Tx) error{
			"a second payment for an order":    func(tx database.Tx) error { return b.Captured(t.Context(), tx, eaten, "another") },
			"one payment for two orders":       func(tx database.Tx) error { return b.Captured(t.Context(), tx, meal("o3", wire.Paid), "p-o1") },
			"a refund again, for more":         func(tx database.Tx) error { return b.Refunded(t.Context(), tx, dropped, "p-o2", "r-p-o2", 81) },
			"a refund of a payment never made": func(tx database.Tx) error { return b.Refunded(t.Context(), tx, dropped, "none", "r", 1) },
			"a posting that is out of balance": func(tx database.Tx) error {
				_, err := b.post(t.Context(), tx, posting{id: "x"}, []entry{{provider, 1}})
				return err
			},
		} {
			if b.DB.Write(t.Context(), change) == nil {
				t.Errorf("%s was posted", what)
			}
		}
	})
}

func TestARiderWhoHandsOverFoodIsPaidByThePlatform(t *testing.T) {
	each(t, func(t *testing.T, b *books) {
		b.capture(meal("o1", wire.Paid))
		assign := func(state wire.State, from, to string) wire.Order {
			before, after := meal("o1", state), meal("o1", state)
			before.Rider, after.Rider = from, to
			b.write(func(tx database.Tx) error { return b.HandedOver(t.Context(), tx, before, after) })
			return after
		}
		assign(wire.Ready, "never came", "broke down")
		assign(wire.PickedUp, "broke down", "broke down")
		b.end(assign(wire.PickedUp, "broke down", "finished"), "")
		b.shows(map[Book]int64{Provider: -1180, Restaurant: 800, Rider: 180, Tax: 50, Platform: 150})
		var owed []string
		for after := ""; ; {
			page, next, err := b.holders(t.Context(), Rider, after, 1)
			b.must(err)
			for _, total := range page {
				owed = append(owed, fmt.Sprint(total.Holder, " ", total.Balance))
			}
			if after = next; next == "" {
				break
			}
		}
		if !slices.Equal(owed, []string{"broke down 50", "finished 130"}) {
			t.Errorf("the riders are owed %q", owed)
		}
	})
}

func TestPayoutsNeverExceedABalance(t *testing.T) {
	each(t, func(t *testing.T, b *books) {
		b.capture(meal("o1", wire.Paid))
		b.end(meal("o1", wire.PickedUp), "")
		var (
			racing sync.WaitGroup
			made   atomic.Int64
		)
		for i := range 8 {
			racing.Go(func() {
				if created, err := b.PayOut(t.Context(), fmt.Sprint("race", i), Payout{Restaurant, "k1", "INR", 300, ""}); created && err == nil {
					made.Add(1)
				}
			})
		}
		if racing.Wait(); made.Load() != 2 {
			t.Errorf("%d payouts of 300 were made from 800", made.Load())
		}
		for _, c := range []struct {
			id string
			Payout
			want string
		}{
			{"a", Payout{Rider, "r1", "INR", 130, "week 1"}, "created"},
			{"a", Payout{Rider, "r1", "INR", 130, "week 1"}, "repeat"},
			{"a", Payout{Rider, "r2", "INR", 130, "week 1"}, "exists"},
			{"a", Payout{Rider, "r1", "INR", 129, "week 1"}, "exists"},
			{"b", Payout{Rider, "r1", "INR", 1, ""}, "over_balance"},
			{"b", Payout{Rider, "r1", "INR", -131, ""}, "over_balance"},
			{"b", Payout{Tax, "", "EUR", 1, ""}, "over_balance"},
			{"b", Payout{Provider, "", "INR", 1181, ""}, "over_balance"},
			{"b", Payout{Rider, "", "INR", 1, ""}, "invalid"},
			{"b", Payout{Rider, "r1", "INR", -30, "bounced"}, "created"},
			{"c", Payout{Provider, "", "INR", 1180, ""}, "created"},
		} {
			created, err := b.PayOut(t.Context(), c.id, c.Payout)
			got := map[bool]string{true: "created", false: "repeat"}[created]
			if problem, ok := errors.AsType[*api.Problem](err); ok {
				got, err = problem.Code, nil
			}
			if b.must(err); got != c.want {
				t.Errorf("%+v: %s", c, got)
			}
		}
		b.shows(map[Book]int64{Bank: -480, Restaurant: 200, Rider: 30, Tax: 50, Platform: 200})
	})
}

func TestPagesOfAStatementHoldEachLineOfThePeriodOnce(t *testing.T) {
	each(t, func(t *testing.T, b *books) {
		start := b.now
		for i := range 30 { // three in each millisecond
			b.now = start.Add(time.Duration(i/3) * time.Millisecond)
			b.capture(meal(fmt.Sprint(100+i), wire.Paid))
		}
		account, from, to := Account{Customer, "c1"}, start.UnixMilli()+1, start.UnixMilli()+9
		for _, limit := range []int{1, 2, 24, 25} {
			want := 103
			for after := (&cursor{at: from}); after != nil; {
				parsed, err := parseCursor(after.String())
				b.must(err)
				var lines []StatementLine
				lines, after, err = b.lines(t.Context(), account, parsed, to, limit)
				b.must(err)
				for _, line := range lines {
					if line.Order != fmt.Sprint(want) {
						t.Fatalf("in pages of %d, %+v stands for %d", limit, line, want)
					}
					want++
				}
			}
			if want != 127 {
				t.Errorf("pages of %d stop before %d", limit, want)
			}
		}
		balances, err := b.balances(t.Context(), account, from, to)
		if b.must(err); !slices.Equal(balances, []Balance{{"INR", 3 * 1180, 27 * 1180}}) {
			t.Errorf("%+v", balances)
		}
	})
}

func TestStoredTotalsGiveTheSameBalancesWhateverTheClockDoes(t *testing.T) {
	each(t, func(t *testing.T, b *books) {
		start, dice := b.now, rand.New(rand.NewPCG(1, 2))
		const payments = 2*entriesPerTotal + 8
		customer := Account{Customer, meal("", wire.Paid).Customer}
		var posted []int64
		for i := range payments { // it drifts forward, jumps back by hours, and stands just where totals end
			b.now = start.Add(time.Duration(i+dice.IntN(8)) * 30 * time.Minute)
			b.capture(meal(fmt.Sprint(i), wire.Paid))
			posted = append(posted, b.now.UnixMilli())
			b.must(b.Step(t.Context()))
			for _, to := range []int64{posted[dice.IntN(i+1)], posted[dice.IntN(i+1)] + 1, forever} {
				var want int64
				for _, at := range posted {
					if at < to {
						want += 1180
					}
				}
				trial, err := b.TrialBalance(t.Context(), to)
				balances, err2 := held(t.Context(), b.DB, provider, to)
				own, err3 := held(t.Context(), b.DB, customer, to)
				if b.must(errors.Join(err, err2, err3)); balances["INR"] != -want || own["INR"] != want || !trial.Balanced || want > 0 && trial.Books[0] != (Total{Customer, "", "INR", want}) {
					t.Fatalf("after %d payments, %d were before %d, but the books are %+v, %v and %v", i+1, want/1180, to, trial, balances, own)
				}
			}
		}
		b.now = b.now.Add(day)
		b.must(b.Step(t.Context()))
		b.write(func(tx database.Tx) error { _, err := tx.Exec(`DELETE FROM entries`); return err })
		b.shows(map[Book]int64{Customer: payments * 1180, Provider: -payments * 1180}) // so no old entry is read
		own, err := held(t.Context(), b.DB, customer, forever)
		if b.must(err); own["INR"] <= (payments-entriesPerTotal)*1180 {
			t.Errorf("the customer's stored total holds only %d of %d payments", own["INR"]/1180, payments)
		}
	})
}

func TestACancellationGivesBackNoMoreThanGoodwillHasLeft(t *testing.T) {
	each(t, func(t *testing.T, b *books) {
		for i, c := range []struct {
			cause        wire.Cause
			early, later int64
		}{{wire.ByRestaurant, 200, 980}, {wire.ByRestaurant, 1180, 0}, {wire.ByCustomer, 200, 80}, {wire.ByCustomer, 1150, 30}} {
			o := meal(fmt.Sprint(i), wire.Accepted)
			b.capture(o)
			b.write(func(tx database.Tx) error {
				return b.Goodwill(t.Context(), tx, o, o.ID, "p-"+o.ID, c.early, Account{Book: Platform})
			})
			if later := b.end(o, c.cause); later != c.later {
				t.Errorf("%+v: %d is owed", c, later)
			}
			b.refund(o, "p-"+o.ID, c.early+c.later)
			if balances, err := held(t.Context(), b.DB, Account{Customer, "c1"}, forever); err != nil || balances["INR"] != 0 {
				t.Errorf("%+v: the customer is left with %v (%v)", c, balances, err)
			}
		}
	})
}

func TestNoCellIsAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"week 1": "week 1", "a;\t+1": "a;\t'+1", "a-b=c": "a-b=c", "=1+1": "'=1+1", " +1": "' +1", "-2": "'-2", "@x": "'@x", `a;"=1`: `a;'"=1`, "a;=1;=2": "a;'=1;'=2",
	} {
		if got := asText(cell); got != want {
			t.Errorf("%q became %q", cell, got)
		}
	}
}

func FuzzCursor(f *testing.F) {
	f.Add(cursor{5, "end o1"}.String())
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parseCursor(text); err == nil && c.String() != text {
			t.Errorf("%q was read as %+v", text, c)
		}
	})
}
