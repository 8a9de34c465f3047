package pricing

import (
	"context"
	"crypto/cipher"
	"fmt"
	"net/http"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
	"tiffin/ordersvc/catalog"
)

// DefaultLife is how long a quote holds.
const DefaultLife = 10 * time.Minute

// Quotes makes quotes and checks them. It stores none: a quote is sealed into its id. Set its fields before it is used.
type Quotes struct {
	Tariff Tariff
	Life   time.Duration
	Terms  TermsFunc
	// Admit has the last word at checkout, in the order's transaction, where it can lock and count. It may be nil.
	Admit func(ctx context.Context, tx database.Tx, r *catalog.Restaurant, q Quote) error

	catalog *catalog.Catalog
	roads   *roads.Router
	seal    cipher.AEAD
}

// New makes Quotes with the default tariff and calm terms, on the catalog's clock. Nodes need the same secret.
func New(c *catalog.Catalog, router *roads.Router, secret []byte) *Quotes {
	return &Quotes{Tariff: DefaultTariff, Life: DefaultLife, Terms: Calm, catalog: c, roads: router, seal: newSeal(secret)}
}

// A Cart is what a customer asks the price of. Its limits keep the food on a bill under 5e13 minor units.
type Cart struct {
	Restaurant api.ID     `json:"restaurant" minLength:"1"`
	Dropoff    wire.Place `json:"dropoff"`
	Items      []CartItem `json:"items" minItems:"1" maxItems:"100" nullable:"false"`
	Customer   api.ID     `json:"customer,omitempty" doc:"Whom the service is asking for. A customer leaves it out."`
}

// A CartItem is so many of one dish.
type CartItem struct {
	ID       api.ID `json:"id" minLength:"1"`
	Quantity int    `json:"quantity" minimum:"1" maximum:"500"`
}

// A Quote is a price that one customer can order at until it expires.
type Quote struct {
	ID         string     `json:"id" doc:"Opaque, and longer than other ids: up to 4,000 characters."`
	Key        string     `json:"-"` // a short id, as unique as ID
	Customer   string     `json:"customer"`
	Restaurant string     `json:"restaurant,omitempty"`
	Rescue     string     `json:"rescue,omitempty" doc:"In place of a restaurant, for rescued food."`
	Pickup     wire.Place `json:"pickup"`
	Dropoff    wire.Place `json:"dropoff"`
	wire.Bill
	QuotedAt   int64  `json:"quoted_at"`
	ExpiresAt  int64  `json:"expires_at"`
	PromisedAt int64  `json:"promised_at" doc:"At the door, if it is ordered now."`
	Notice     string `json:"notice,omitempty" doc:"To show the customer."` // not in what Open returns
}

// Promise is the time from placing the order to the door that the customer was shown.
func (q Quote) Promise() time.Duration {
	return time.Duration(q.PromisedAt-q.QuotedAt) * time.Millisecond
}

// Make prices a cart.
func (s *Quotes) Make(ctx context.Context, who auth.Identity, cart Cart) (Quote, error) {
	q := Quote{Customer: string(cart.Customer), Restaurant: string(cart.Restaurant), Dropoff: cart.Dropoff}
	if q.Customer == "" {
		q.Customer = who.ID
	}
	if !who.ActsFor(auth.Customer, q.Customer) {
		return Quote{}, api.Fail(http.StatusForbidden, "a customer may ask for a quote only with their own id")
	}
	r, err := s.catalog.Get(ctx, q.Restaurant)
	if err != nil {
		return Quote{}, err
	}
	now := s.catalog.Now()
	leg, terms, err := s.termsFor(ctx, r, q.Dropoff, now)
	if err != nil {
		return Quote{}, err
	}
	for _, item := range cart.Items {
		dish := r.Menu.Dish(string(item.ID))
		if dish == nil {
			return Quote{}, api.Fail(http.StatusUnprocessableEntity, fmt.Sprintf("%s has no dish %q", r.Name, item.ID))
		} else if !dish.On() {
			return Quote{}, unavailable(dish.Name)
		}
		q.Items = append(q.Items, wire.Line{ID: dish.ID, Name: dish.Name, Quantity: item.Quantity, Price: dish.Price})
	}
	metres, _ := leg.Road()
	q.Currency, q.DeliveryFee, q.SurgeFee, q.Tax = s.catalog.Currency, s.Tariff.DeliveryFee(metres), terms.SurgeFee, s.Tariff.Tax(subtotal(q.Items))
	q.Bill, q.Pickup, q.Notice = summed(q.Bill), r.Location, terms.Notice
	q.QuotedAt, q.ExpiresAt, q.PromisedAt = now.UnixMilli(), now.Add(s.Life).UnixMilli(), now.Add(terms.Promise).UnixMilli()
	q.ID, q.Key = s.sealed(q)
	return q, nil
}

// termsFor fails with a 409 if the restaurant can't deliver to the address.
func (s *Quotes) termsFor(ctx context.Context, r *catalog.Restaurant, dropoff wire.Place, now time.Time) (*Leg, Terms, error) {
	if err := r.Serves(dropoff, now); err != nil {
		return nil, Terms{}, err
	}
	leg := s.leg(r, dropoff)
	terms, err := s.Terms(ctx, dropoff, []*Leg{leg})
	if err != nil {
		return nil, Terms{}, err
	} else if terms[0].Refusal != nil {
		return nil, Terms{}, terms[0].Refusal
	}
	return leg, terms[0], nil
}

func unavailable(dish string) error {
	return api.Conflict("dish_unavailable", dish+" is not available now")
}
