package planner_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	. "tiffin/dispatch/planner" //nolint:revive // as in plan_test.go
)

// A city is a recipe for a snapshot of a square.
type city struct {
	orders, riders, restaurants int
	side                        float64 // metres
	busy                        float64 // the share of riders who are not free yet
	hubs                        int     // if any, restaurants crowd around so many places
}

func (c city) times(n int) city {
	return city{n * c.orders, n * c.riders, n * c.restaurants, c.side * math.Sqrt(float64(n)), c.busy, n * c.hubs}
}

func (c city) snapshot(random *rand.Rand) Snapshot {
	anywhere := func() Point { return Point{random.Float64() * c.side, random.Float64() * c.side} }
	near := func(p Point, metres float64) Point {
		return Point{p.X + random.NormFloat64()*metres, p.Y + random.NormFloat64()*metres}
	}
	restaurants := make([]Point, c.restaurants)
	for i := range restaurants {
		if restaurants[i] = anywhere(); c.hubs > 0 && i >= c.hubs {
			restaurants[i] = near(restaurants[i%c.hubs], 400)
		}
	}
	s := Snapshot{Now: now}
	for i := range c.orders {
		pickup, placed := restaurants[random.IntN(c.restaurants)], -15*random.Float64()
		s.Orders = append(s.Orders, Order{
			ID: fmt.Sprint("o", i), Pickup: pickup, Dropoff: near(pickup, 1800), Placed: in(placed), Ready: in(placed + 5 + 25*random.Float64()),
		})
	}
	for range c.orders * 10 { // three hours at the rate that keeps so many orders open
		s.Demand = append(s.Demand, Demand{restaurants[random.IntN(c.restaurants)], in(-180 * random.Float64())})
	}
	for i := range c.riders {
		d := Rider{ID: fmt.Sprint("r", i), At: anywhere(), IdleSince: in(-30 * random.Float64())}
		if random.Float64() < c.busy {
			d.Free = in(15 * random.Float64())
		}
		s.Riders = append(s.Riders, d)
	}
	return s
}

// meter counts what the planner asks of travel.
type meter struct{ places, pairs int }

func (m *meter) Table(from, to []Point) []time.Duration {
	m.places, m.pairs = m.places+len(from)+len(to), m.pairs+len(from)*len(to)
	return speed.Table(from, to)
}

func TestWhatIsAskedOfTravelGrowsInStepWithTheCity(t *testing.T) {
	small := city{orders: 100, riders: 500, restaurants: 75, side: 5600, busy: 0.3}
	for _, c := range []city{small, small.times(10)} {
		var m meter
		if Plan(c.snapshot(rand.New(rand.NewPCG(1, 0))), &m, Defaults()); m.places > 8*c.orders || m.pairs > 80*c.orders {
			t.Errorf("for %d orders it asks about %+v", c.orders, m)
		}
	}
}
