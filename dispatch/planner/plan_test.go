package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "tiffin/dispatch/planner" //nolint:revive // the tests read as tables of its types
)

var now = time.Date(2026, 5, 1, 19, 0, 0, 0, time.UTC)

const speed = StraightLine(5)

func in(minutes float64) time.Time { return now.Add(time.Duration(minutes * float64(time.Minute))) }

// at is a place on one street, so many minutes' ride from its middle.
func at(minutes float64) Point { return Point{X: minutes * 60 * float64(speed)} }

func order(id string, pickup, dropoff, ready float64) Order {
	return Order{ID: id, Pickup: at(pickup), Dropoff: at(dropoff), Placed: in(min(0, ready)), Ready: in(ready)}
}

// brief writes a result as "rider:order,order" for each trip, and "!order" for each stranded order.
func brief(r Result) string {
	var words []string
	for _, trip := range r.Trips {
		var orders []string
		for _, stop := range trip.Stops {
			orders = append(orders, stop.Order)
		}
		words = append(words, trip.Rider+":"+strings.Join(orders, ","))
	}
	for _, id := range r.Stranded {
		words = append(words, "!"+id)
	}
	return strings.Join(words, " ")
}

func TestWhoTakesWhat(t *testing.T) {
	one, pair := []Order{order("a", 0, 5, 0)}, []Order{order("a", 0, 9, 0), order("b", 0, 8, 0)}
	for _, c := range []struct {
		name, want string
		Snapshot
		maxDelay time.Duration
	}{
		{name: "nothing to do"},
		{name: "nobody to do it", want: "!a", Orders: one},
		{
			name: "the region is matched at once, not order by order", want: "p:b q:a",
			Orders: []Order{order("a", 0, -9, 0), order("b", 5, 14, 0)}, Riders: []Rider{{ID: "p", At: at(2)}, {ID: "q", At: at(-3)}},
		},
		{
			name: "a rider about to be free beats one far away", want: "q:a",
			Orders: one, Riders: []Rider{{ID: "p", At: at(12)}, {ID: "q", At: at(1), Free: in(3)}},
		},
		{
			name: "an order waits for a rider's next trip rather than call one from afar", want: "p:a",
			Orders: []Order{order("a", 0, 5, 0), order("b", 5, 9, 15)}, Riders: []Rider{{ID: "p"}, {ID: "q", At: at(35)}},
		},
		{name: "neighbours share a bag when riders are short", want: "p:b,a", Orders: pair, Riders: []Rider{{ID: "p"}}},
		{
			name: "but not when riders are plenty", want: "p:a q:b",
			Orders: []Order{pair[0], order("b", 0, 8, 4)}, Riders: []Rider{{ID: "p"}, {ID: "q", At: at(2)}},
		},
		{name: "nor beyond the bag's capacity", want: "p:b", Orders: pair, Riders: []Rider{{ID: "p", Capacity: 1}}},
		{name: "nor beyond the limit on delay", want: "p:b", maxDelay: 3 * time.Minute, Orders: pair, Riders: []Rider{{ID: "p"}}},
		{
			name: "an order joins a bag that is not picked up yet", want: "p:b,a",
			Orders: pair[1:], Riders: []Rider{{ID: "p", At: at(1), Holds: pair[:1]}, {ID: "q", At: at(15)}},
		},
		{name: "a held order stays with its rider", Riders: []Rider{{ID: "p", At: at(15), Holds: one}, {ID: "q"}}},
		{
			name: "no pickup after the shift", want: "q:a",
			Orders: one, Riders: []Rider{{ID: "p", At: at(1), ShiftEnd: in(2.9)}, {ID: "q", At: at(9)}},
		},
		{
			name: "a pickup at its very end", want: "p:a",
			Orders: one, Riders: []Rider{{ID: "p", At: at(1), ShiftEnd: in(3)}, {ID: "q", At: at(9)}},
		},
		{
			name: "delivering every order comes before speed", want: "p:b q:a",
			Orders: []Order{order("a", 0, -20, 0), order("b", 1, 5, 30)},
			Riders: []Rider{{ID: "p", ShiftEnd: in(31)}, {ID: "q", At: at(25), ShiftEnd: in(28)}},
		},
		{name: "a refusal stands", want: "!a", Orders: one, Riders: []Rider{{ID: "p"}}, Refused: []Pair{{"a", "p"}}},
		{
			name: "declines count", want: "q:a",
			Orders: one, Riders: []Rider{{ID: "p", At: at(1), Reluctance: 0.6}, {ID: "q", At: at(2)}},
		},
		{
			name: "an order that has waited long goes before a handier one", want: "p:old",
			Orders: []Order{order("new", 0, 5, 0), order("old", -4, -9, -90)}, Riders: []Rider{{ID: "p"}},
		},
		{
			name: "a rider who has waited long goes before a nearer one", want: "q:a",
			Orders: []Order{order("a", 0, 5, 15)}, Riders: []Rider{{ID: "p", At: at(1), IdleSince: now}, {ID: "q", At: at(3), IdleSince: in(-60)}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			params := Defaults()
			if c.Now = now; c.maxDelay > 0 {
				params.MaxDelay = c.maxDelay
			}
			if got := brief(Plan(c.Snapshot, speed, params)); got != c.want {
				t.Errorf("the plan is %q, not %q", got, c.want)
			}
		})
	}
}

func TestARiderSixMinutesAwayIsSentJustInTimeForFoodThatNeedsEighteen(t *testing.T) {
	food, params := order("a", 0, 5, 18), Defaults()
	s := Snapshot{Now: now, Orders: []Order{food}, Riders: []Rider{{ID: "p", At: at(6)}}, Demand: []Demand{{food.Pickup, now}}}
	params.PickupService = 0 // so that all the time at the counter is waiting
	for ; s.Now.Before(food.Ready); s.Now = s.Now.Add(5 * time.Second) {
		plan := Plan(s, speed, params)
		if len(plan.Moves) > 0 {
			t.Fatalf("the rider is moved: %v", plan.Moves)
		}
		if trip := plan.Trips[0]; trip.Due {
			if wait := food.Ready.Sub(s.Now.Add(6 * time.Minute)); wait < 0 || wait > params.Lead || !trip.Pickup.Equal(food.Ready) {
				t.Fatalf("the rider waits %v, and picks up at %v", wait, trip.Pickup)
			}
			return
		}
	}
	t.Fatal("the trip was never due")
}

func TestIdleRidersSpreadOverTheDemand(t *testing.T) {
	s := Snapshot{Now: now, Riders: []Rider{{ID: "p", At: at(-2)}, {ID: "q", At: at(2)}}}
	if moves := Plan(s, speed, Defaults()).Moves; len(moves) > 0 {
		t.Fatalf("with no demand, the moves are %v", moves)
	}
	for i := range 10 {
		s.Demand = append(s.Demand, Demand{at(-10), in(-float64(i))}, Demand{at(10), in(-float64(i))})
	}
	if moves := Plan(s, speed, Defaults()).Moves; !slices.Equal(moves, []Move{{"p", at(-10), at(-10)}, {"q", at(10), at(10)}}) {
		t.Fatalf("the moves are %v", moves)
	}
	s.Riders = []Rider{{ID: "p", At: at(5)}, {ID: "q", At: at(10), Free: in(2)}}
	if moves := Plan(s, speed, Defaults()).Moves; !slices.Equal(moves, []Move{{"p", at(-10), at(-10)}}) {
		t.Fatalf("with a rider about to be free at one place, the moves are %v", moves)
	}
	s.Demand = append(s.Demand, Demand{at(1), in(-170)})
	if moves := Plan(s, speed, Defaults()).Moves; !slices.Equal(moves, []Move{{"p", at(-10), at(1)}}) {
		t.Fatalf("with a pickup on the way, the moves are %v", moves)
	}
}

// river is travel that takes twenty minutes more from the west of the street to the east.
type river struct{}

func (river) Table(from, to []Point) []time.Duration {
	table := speed.Table(from, to)
	for i := range table {
		if from[i/len(to)].X < 0 && to[i%len(to)].X >= 0 {
			table[i] += 20 * time.Minute
		}
	}
	return table
}

func TestTravelTimeDecidesRatherThanDistance(t *testing.T) {
	s := Snapshot{Now: now, Orders: []Order{order("a", 0, 5, 0)}, Riders: []Rider{{ID: "p", At: at(-1)}, {ID: "q", At: at(6)}}}
	if got := brief(Plan(s, river{}, Defaults())); got != "q:a" {
		t.Fatalf("the plan is %q", got)
	}
}

func TestAnExplanationTellsWhyTheNearestRiderLost(t *testing.T) {
	plan := Plan(Snapshot{
		Now: now, Orders: []Order{order("a", 0, -9, 0), order("b", 5, 14, 0)}, Riders: []Rider{{ID: "p", At: at(2)}, {ID: "q", At: at(-3)}},
	}, speed, Defaults())
	for i, want := range []string{
		"{p is 3 min from the pickup and can collect 5 min after the food is ready. The next best, q, scores 6.34 more, mostly for delay. " +
			"[{p 5.55 [{delay 5} {long wait 0.31} {empty ride 0.24}] true []} {q 11.89 [{delay 10} {long wait 1.25} {empty ride 0.64}] false [a]}]}",
		"{q is 3 min from the pickup and can collect 5 min after the food is ready. p scores 1.19 less, but is needed for b. " +
			"[{p 4.36 [{delay 4} {long wait 0.2} {empty ride 0.16}] false [b]} {q 5.55 [{delay 5} {long wait 0.31} {empty ride 0.24}] true []}]}",
	} {
		if got := fmt.Sprint(plan.Explain(plan.Trips[i])); got != want {
			t.Errorf("the explanation is\n%s, not\n%s", got, want)
		}
	}
}

func TestBagsAreFullerWhereRidersAreScarce(t *testing.T) {
	trips := func(scarce bool) int {
		s := Snapshot{Now: time.Unix(1e9, 0), Riders: []Rider{{ID: "r1"}, {ID: "r2"}}}
		for id, door := range map[string]Point{"o1": {3000, 0}, "o2": {3000, 1500}} {
			s.Orders = append(s.Orders, Order{ID: id, Dropoff: door, Scarce: scarce})
		}
		return len(Plan(s, StraightLine(5), Defaults()).Trips)
	}
	if usual, scarce := trips(false), trips(true); usual != 2 || scarce != 1 {
		t.Errorf("two orders take %d trips, and %d where riders are scarce", usual, scarce)
	}
}

func TestWhereRidersAreScarceTheTighterPromiseGoesFirst(t *testing.T) {
	now := time.Unix(1e9, 0)
	for _, urgent := range []int{0, 1} {
		s := Snapshot{Now: now, Riders: []Rider{{ID: "r", Capacity: 1}}, Orders: []Order{
			{ID: "short", Dropoff: Point{2000, 0}, Scarce: true, Promised: now.Add(2 * time.Hour)},
			{ID: "long", Dropoff: Point{-2500, 0}, Scarce: true, Promised: now.Add(2 * time.Hour)},
		}}
		s.Orders[urgent].Promised = now.Add(30 * time.Minute)
		if first := Plan(s, StraightLine(5), Defaults()).Trips[0].Stops[0].Order; first != s.Orders[urgent].ID {
			t.Errorf("%s goes before %s", first, s.Orders[urgent].ID)
		}
	}
}
