package pricing

import (
	"context"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
	"tiffin/ordersvc/catalog"
)

// A Leg is the way to an address from a restaurant that is open, and has the address in its area.
type Leg struct {
	Restaurant *catalog.Restaurant // its menu may be left out
	Metres     float64             // in a straight line

	dropoff wire.Place
	router  *roads.Router
	route   roads.Route
}

func (s *Quotes) leg(r *catalog.Restaurant, dropoff wire.Place) *Leg {
	return &Leg{Restaurant: r, Metres: r.Location.MetresTo(dropoff), dropoff: dropoff, router: s.roads}
}

func (l *Leg) routed() bool { return l.route.Path != nil }

// Road is the leg by road. It is worked out when first asked for, so a refusal that does without it is cheap.
func (l *Leg) Road() (metres float64, ride time.Duration) {
	if !l.routed() {
		l.route = l.router.Route(l.Restaurant.Location, l.dropoff)
	}
	return l.route.Metres, l.route.Duration
}

// Terms are what riders and the kitchen can do for one leg just now.
type Terms struct {
	Refusal  *api.Problem  // a 409 that says why it can't be delivered, or nil
	Promise  time.Duration // from placing the order to the door
	SurgeFee int64         // at most catalog.MaxPrice
	Notice   string        // for the customer, such as that demand is high
}

// A TermsFunc gives the terms of each leg to one address, in their order. Listings, quotes and checkouts all take this
// one answer. It is called often, so it should answer from memory.
type TermsFunc func(ctx context.Context, dropoff wire.Place, legs []*Leg) ([]Terms, error)

// Calm is the TermsFunc that knows nothing of riders or queues: it refuses nobody, and promises the ride and a usual
// time to cook.
func Calm(_ context.Context, _ wire.Place, legs []*Leg) ([]Terms, error) {
	const cookingAndHandover = 25 * time.Minute
	terms := make([]Terms, len(legs))
	for i, leg := range legs {
		_, ride := leg.Road()
		terms[i].Promise = cookingAndHandover + ride
	}
	return terms, nil
}
