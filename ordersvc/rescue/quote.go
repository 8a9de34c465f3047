package rescue

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"math"
	"net/http"
	"strings"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
	"tiffin/ordersvc/pricing"
)

// The id of a rescue's quote is this, whose 1 is the format's version, and then a wish in base64.
const quotePrefix = "r1_"

// A wish is what a buyer asked for. It needs no seal: it holds no price, and all of it is checked again at checkout.
type wish struct {
	Rescue   string     `json:"r"`
	Customer string     `json:"c"`
	Dropoff  wire.Place `json:"d"`
	Nonce    string     `json:"n"`
}

func (w wish) id() string {
	text, _ := json.Marshal(w) // its numbers came from JSON
	return quotePrefix + base64.RawURLEncoding.EncodeToString(text)
}

func parseWish(id string) (w wish, ok bool) {
	text, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(id, quotePrefix))
	ok = json.Unmarshal(text, &w) == nil && w.id() == id // a quote has one spelling
	return w, ok && wire.ValidID(w.Rescue) && wire.ValidID(w.Customer) && math.Abs(w.Dropoff.Lat) <= wire.MaxLat && math.Abs(w.Dropoff.Lon) <= 180
}

// errGone has one wording for every reason, so that the first customer can't tell whether their food was sold.
var errGone = api.Conflict("rescue_gone", "this food is not on offer to you at this address: it may have been sold, or its time may be up")

// allowance is added to the ride for the promise: time to pay, to find the door, and for the rider to be off the middle
// of their square.
const allowance = 10 * time.Minute

func (s *Service) quote(ctx context.Context, w wish) (pricing.Quote, error) {
	o, err := get(ctx, s.DB, w.Rescue)
	now := s.now()
	if err != nil {
		return pricing.Quote{}, err
	} else if !o.isFor(w.Customer, w.Dropoff, now) {
		return pricing.Quote{}, errGone
	}
	key := sha256.Sum256([]byte(w.id()))
	return pricing.Quote{
		ID: w.id(), Key: base64.RawURLEncoding.EncodeToString(key[:24]), Customer: w.Customer, Rescue: o.id, Pickup: o.food.Pickup, Dropoff: w.Dropoff,
		Bill: o.food.Bill, QuotedAt: now, ExpiresAt: o.expiresAt, PromisedAt: now + (s.Roads.Duration(o.place, w.Dropoff) + allowance).Milliseconds(),
		Notice: "The first to pay gets this food. If that is not you, all your money comes back.",
	}, nil
}

// Quote prices an offer for a customer's address.
func (s *Service) Quote(ctx context.Context, rescue, customer string, dropoff wire.Place) (pricing.Quote, error) {
	return s.quote(ctx, wish{rescue, customer, dropoff, rand.Text()})
}

// Open implements checkout.Quotes, for ordinary quotes too. It holds nothing for the buyer: only a payment does.
func (s *Service) Open(ctx context.Context, who auth.Identity, id string) (pricing.Quote, pricing.Admission, error) {
	if !strings.HasPrefix(id, quotePrefix) {
		return s.Quotes.Open(ctx, who, id)
	}
	w, ok := parseWish(id)
	if !ok || !who.ActsFor(auth.Customer, w.Customer) {
		return pricing.Quote{}, nil, api.Fail(http.StatusNotFound, "you have no such quote")
	}
	q, err := s.quote(ctx, w)
	return q, func(database.Tx) error { return nil }, err // an order for food that has gone meanwhile is turned away by Step, or by Sell
}
