package pricing

import (
	"context"
	"net/http"
	"slices"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
	"tiffin/ordersvc/catalog"
)

// An Admission runs in the transaction that makes a quote's order. It returns nil, or a 409 that says what has changed
// since the quote. It waits for nothing but that transaction.
type Admission func(database.Tx) error

// Open returns the quote that an id stands for, if it is the caller's. What has become of it since is for the admission
// to say, because a quote that has made an order gets that order whatever has changed. Only a dish that has left the
// menu fails it at once.
func (s *Quotes) Open(ctx context.Context, who auth.Identity, id string) (Quote, Admission, error) {
	q, lines, ok := s.unsealed(id)
	if !ok || !who.ActsFor(auth.Customer, q.Customer) {
		return Quote{}, nil, api.Fail(http.StatusNotFound, "you have no such quote")
	}
	r, err := s.catalog.Get(ctx, q.Restaurant)
	if err != nil {
		return Quote{}, nil, err
	}
	for _, line := range lines {
		i := slices.IndexFunc(r.Menu, func(d catalog.Dish) bool { return digest(d.ID) == line.Dish })
		if i < 0 {
			return Quote{}, nil, unavailable("a dish in this quote")
		}
		q.Items = append(q.Items, wire.Line{ID: r.Menu[i].ID, Name: r.Menu[i].Name, Quantity: int(line.Quantity), Price: int64(line.Price)})
	}
	q.Bill = summed(q.Bill)
	refusal := s.recheck(ctx, r, q)
	return q, func(tx database.Tx) error {
		if refusal != nil || s.Admit == nil {
			return refusal
		}
		return s.Admit(ctx, tx, r, q)
	}, nil
}

// recheck lets a quote's fees and tax stand, whatever has become of demand or of the tariff.
func (s *Quotes) recheck(ctx context.Context, r *catalog.Restaurant, q Quote) error {
	now := s.catalog.Now()
	if now.UnixMilli() >= q.ExpiresAt {
		return api.Conflict("quote_expired", "this quote has expired; ask for a new one")
	}
	if r.Location != q.Pickup || q.Currency != s.catalog.Currency {
		return api.Conflict("price_changed", r.Name+" has moved, or changed its currency; ask for a new quote")
	}
	if _, _, err := s.termsFor(ctx, r, q.Dropoff, now); err != nil {
		return err
	}
	for _, line := range q.Items {
		if dish := r.Menu.Dish(line.ID); !dish.On() {
			return unavailable(line.Name)
		} else if dish.Price != line.Price {
			return api.Conflict("price_changed", "the price of "+line.Name+" has changed; ask for a new quote")
		}
	}
	return nil
}
