package planner_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "tiffin/dispatch/planner" //nolint:revive // as in plan_test.go
)

// awkward makes a snapshot with shifts about to end, small bags, refusals and held orders.
func awkward(t *rapid.T) Snapshot {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	orders, riders := rapid.IntRange(0, 45).Draw(t, "orders"), rapid.IntRange(0, 25).Draw(t, "riders")
	s := city{orders: orders, riders: riders, restaurants: rapid.IntRange(1, 8).Draw(t, "restaurants"), side: 6000, busy: 0.5}.snapshot(random)
	for i := range s.Riders {
		d := &s.Riders[i]
		if d.Capacity = random.IntN(4); random.IntN(2) == 0 {
			d.ShiftEnd = in(random.Float64()*45 - 5)
		}
		if random.IntN(5) == 0 && len(s.Orders) > 0 {
			d.Holds, s.Orders = s.Orders[:1], s.Orders[1:]
		}
		for _, o := range s.Orders {
			if random.IntN(6) == 0 {
				s.Refused = append(s.Refused, Pair{o.ID, d.ID})
			}
		}
	}
	return s
}

func ride(a, b Point) time.Duration { return river{}.Table([]Point{a}, []Point{b})[0] }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func TestEveryPlanKeepsItsLimitsAndItsTimesAreTrue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, p := awkward(t), Defaults()
		p.MaxDelay = time.Duration(rapid.IntRange(0, 30).Draw(t, "delay")) * time.Minute
		p.Reach = rapid.SampledFrom([]float64{0, 2000}).Draw(t, "reach")
		plan := Plan(s, river{}, p)
		inReach := func(d Rider, o Order) bool { return p.Reach == 0 || d.At.Distance(o.Pickup) <= p.Reach }
		check := func(holds bool, what string, about any) {
			if !holds {
				t.Fatalf("%s: %+v", what, about)
			}
		}
		same := func(a, b time.Time) bool { return a.Sub(b).Abs() < time.Millisecond }
		riders, open := map[string]Rider{}, map[string]Order{}
		for _, d := range s.Riders {
			riders[d.ID] = d
		}
		for _, o := range s.Orders {
			open[o.ID] = o
		}
		for _, trip := range plan.Trips {
			d, free := riders[trip.Rider]
			check(free, "a rider has two trips", trip)
			delete(riders, d.ID)
			var bag, held []Order
			for _, stop := range trip.Stops {
				o, found := open[stop.Order]
				if stop.Held {
					o, found, held = d.Holds[0], stop.Order == d.Holds[0].ID, append(held, d.Holds[0])
				}
				check(found && !slices.Contains(s.Refused, Pair{o.ID, d.ID}) || found && stop.Held, "an order is taken or refused", trip)
				delete(open, o.ID)
				bag = append(bag, o)
			}
			check(len(held) == len(d.Holds) && len(bag) > len(held), "held orders are lost, or nothing is new", trip)
			check(len(bag) <= d.Capacity || d.Capacity == 0 && len(bag) <= p.Capacity, "the bag is too full", trip)
			check(d.ShiftEnd.IsZero() || !trip.Pickup.After(d.ShiftEnd), "the shift is over", trip)
			check(inReach(d, bag[0]), "the pickup is out of reach", trip)

			approach := ride(d.At, bag[0].Pickup) + p.PickupService/2
			earliest := latest(s.Now, d.Free).Add(approach)
			pickup, clock, place := earliest, trip.Pickup.Add(p.PickupService/2), bag[0].Pickup
			for i, o := range bag {
				pickup, clock = latest(pickup, o.Ready), clock.Add(ride(place, o.Dropoff)+p.DropoffService/2)
				alone := latest(earliest, o.Ready).Add(ride(o.Pickup, o.Dropoff) + (p.PickupService+p.DropoffService)/2)
				check(o.Pickup == bag[0].Pickup, "a bag mixes pickups", trip)
				check(same(clock, trip.Stops[i].Dropoff), "a drop-off time is wrong", trip)
				check(clock.Sub(alone) < p.MaxDelay+time.Millisecond, "sharing delays a customer too much", trip)
				clock, place = clock.Add(p.DropoffService/2), o.Dropoff
			}
			check(same(pickup, trip.Pickup) && same(trip.SetOff.Add(approach), pickup), "the pickup is not just in time", trip)

			why := plan.Explain(trip)
			_, err := json.Marshal(why) // which refuses infinite scores
			winner := slices.IndexFunc(why.Candidates, func(c Candidate) bool { return c.Chosen })
			check(err == nil && winner >= 0 && why.Candidates[winner].Rider == d.ID, "the winner is not explained", why)
			for _, c := range why.Candidates {
				for _, part := range c.Parts {
					c.Score -= part.Minutes
				}
				check(math.Abs(c.Score) < 1e-6, "the parts do not add up", why)
			}
		}
		for _, move := range plan.Moves {
			d, free := riders[move.Rider]
			check(free && d.Holds == nil && !d.Free.After(s.Now), "a busy rider is moved", move)
			delete(riders, d.ID)
		}
		for _, id := range plan.Stranded {
			o, found := open[id]
			check(found, "a stranded order has a trip", id)
			for _, d := range s.Riders {
				// Far from the end of a shift, an estimate cannot mislead.
				check(d.Holds != nil || !d.ShiftEnd.IsZero() || !inReach(d, o) || slices.Contains(s.Refused, Pair{id, d.ID}), fmt.Sprint(d.ID, " can take a stranded order"), o)
			}
		}
		again := Plan(s, river{}, p)
		check(reflect.DeepEqual(plan.Trips, again.Trips) && slices.Equal(plan.Moves, again.Moves), "a second plan differs", again)
	})
}

func TestACrowdOfOrdersInOneStreetAllGetRiders(t *testing.T) {
	s := city{orders: 150, riders: 400, restaurants: 150, side: 6000}.snapshot(rand.New(rand.NewPCG(1, 0)))
	for i := range s.Orders {
		s.Orders[i].Pickup, s.Orders[i].Dropoff, s.Orders[i].Ready = Point{X: 3000 + float64(i), Y: 3000}, Point{}, now
	}
	if trips := Plan(s, speed, Defaults()).Trips; len(trips) != len(s.Orders) {
		t.Fatalf("%d orders have %d trips", len(s.Orders), len(trips))
	}
}
