package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/database/databasetest"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

func TestCancellingIsFreeOnceAnOrderIsFifteenMinutesLate(t *testing.T) {
	databasetest.Each(t, ordersvc.Migrations, func(t *testing.T, db *database.DB) {
		now, orders := time.Now(), ordersvc.New(db)
		orders.Now = func() time.Time { return now }
		orders.Announce = func(context.Context, []wire.Change) error { return nil }
		tokens, customer := auth.Tokens{Secret: make([]byte, 32)}, auth.Identity{Role: auth.Customer, ID: "c", Expires: now.Add(time.Hour)}
		routes := api.New(tokens)
		(&Ledger{DB: db, Now: orders.Now}).ServePreview(routes, orders)
		token, err := tokens.Sign(customer)
		for late, want := range map[time.Duration]wire.Cause{15 * time.Minute: wire.ByCustomer, 15*time.Minute + time.Second: wire.ByPlatform} {
			promised := now.Add(30 * time.Minute)
			o := wire.Order{ID: string(want), Customer: "c", PromisedAt: promised.UnixMilli(), Bill: &wire.Bill{Subtotal: 900, Total: 900}}
			o, placing := orders.Place(t.Context(), customer, o, func(database.Tx, wire.Order) error { return nil })
			cooking := orders.Transact(t.Context(), []string{o.ID}, func(tx database.Tx) error {
				paid, _, paying := orders.Move(t.Context(), tx, o, ordersvc.Event{Type: "pay"})
				_, _, err := orders.Move(t.Context(), tx, paid, ordersvc.Event{Type: "accept"})
				return errors.Join(paying, err)
			})
			now = promised.Add(late)
			call, answer := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/orders/"+o.ID+"/cancellation", nil), httptest.NewRecorder()
			call.Header.Set("Authorization", "Bearer "+token)
			routes.ServeHTTP(answer, call)
			var shown Preview
			o, cancelling := orders.Apply(t.Context(), customer, o.ID, ordersvc.Event{ID: "1", Type: "cancel"})
			if err := errors.Join(err, placing, cooking, cancelling, json.Unmarshal(answer.Body.Bytes(), &shown)); err != nil {
				t.Fatal(err)
			}
			if o.Cause != want || (shown.Refund == 900) != (want == wire.ByPlatform) {
				t.Errorf("%v late, the cause is %s and the customer was shown %+v", late, o.Cause, shown)
			}
		}
	})
}

func TestADelayOfTheCustomersOwnDoesNotMakeCancellingFree(t *testing.T) {
	const minute, placed = 60_000, 1_800_000_000_000
	for _, c := range []struct {
		paid, atDoor, cancelled int64 // minutes after it was placed, with a promise of 30
		want                    wire.Cause
	}{{9, 0, 54, wire.ByCustomer}, {9, 0, 55, wire.ByPlatform}, {0, 45, 90, wire.ByCustomer}, {0, 46, 47, wire.ByPlatform}} {
		o := wire.Order{PlacedAt: placed, PromisedAt: placed + 30*minute, PaidAt: placed + c.paid*minute}
		if c.atDoor != 0 {
			o.Near, o.NearAt = wire.AtDropoff, placed+c.atDoor*minute
		}
		if got := o.CustomersCause(placed + c.cancelled*minute); got != c.want {
			t.Errorf("%+v: the cause is %s", c, got)
		}
	}
}
