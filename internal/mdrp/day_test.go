package mdrp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"tiffin/dispatch/planner"
	"tiffin/internal/mdrp"
)

// evening makes two hours of orders. A third of the couriers stay for another two.
func evening(seed uint64, orders, couriers int) *mdrp.Instance {
	random := rand.New(rand.NewPCG(seed, 0))
	place := func(kind string, i int, side float64) mdrp.Place {
		return mdrp.Place{Name: fmt.Sprint(kind, i), At: planner.Point{X: side * (random.Float64() - 0.5), Y: side * (random.Float64() - 0.5)}}
	}
	in := &mdrp.Instance{Speed: 320, PickupService: float64(random.IntN(6)), DropoffService: float64(random.IntN(6))}
	var restaurants []mdrp.Place
	for i := range 8 {
		restaurants = append(restaurants, place("r", i, 3000))
	}
	for i := range orders {
		placed := random.IntN(120)
		in.Orders = append(in.Orders, mdrp.Order{Place: place("o", i, 5000), Restaurant: restaurants[random.IntN(8)], Placed: placed, Ready: placed + random.IntN(30)})
	}
	for i := range couriers {
		c := mdrp.Courier{Place: place("c", i, 5000), On: random.IntN(60), Off: 60 + random.IntN(90)}
		if i%3 == 0 {
			c.Off = 240
		}
		in.Couriers = append(in.Couriers, c)
	}
	return in
}

// play returns a day's solution, having replayed each courier's moves against the problem's rules.
func play(t *testing.T, in *mdrp.Instance) *mdrp.Solution {
	t.Helper()
	s, err := mdrp.Play(t.Context(), in, planner.Defaults())
	if err != nil {
		t.Fatal(err)
	}
	rule := func(holds bool, name string, about any) {
		t.Helper()
		if !holds {
			t.Fatalf("%s: %+v", name, about)
		}
	}
	places, left := map[string]planner.Point{}, map[string]bool{}
	for _, o := range in.Orders {
		places[o.Name], places[o.Restaurant.Name], left[o.Name] = o.At, o.Restaurant.At, true
	}
	for _, c := range in.Couriers {
		places["0"] = c.At
		bundles := slices.DeleteFunc(slices.Clone(s.Bundles), func(b mdrp.Bundle) bool { return b.Courier != c.Name })
		at, free := "0", float64(c.On)
		var bag []mdrp.Delivery
		for _, m := range s.Moves {
			if m.Courier != c.Name {
				continue
			}
			if len(bag) == 0 && left[m.To] {
				b := bundles[0]
				rule(float64(b.Pickup) >= free+in.PickupService/2 && b.Pickup <= c.Off && b.Decided <= b.Pickup, "pickup time", b)
				for _, o := range b.Orders {
					rule(o.Restaurant.Name == at && o.Placed <= b.Decided && o.Ready <= b.Pickup, "order not there yet", b)
				}
				bag, bundles, free = b.Orders, bundles[1:], float64(b.Pickup)+in.PickupService/2
			}
			rule(m.From == at && float64(m.Departure) >= free, "departure", m)
			a, b := places[m.From], places[m.To]
			at, free = m.To, float64(m.Departure)+math.Ceil(math.Hypot(a.X-b.X, a.Y-b.Y)/in.Speed-1e-9)
			if len(bag) > 0 {
				rule(bag[0].Name == at && left[at] && float64(bag[0].Dropoff) >= free+in.DropoffService/2, "drop-off", m)
				free, bag = float64(bag[0].Dropoff)+in.DropoffService/2, bag[1:]
				delete(left, at)
			}
		}
		rule(len(bag)+len(bundles) == 0, "unfinished work", c)
	}
	rule(len(left) == len(s.Undelivered), "undelivered orders", left)
	return s
}

func TestDaysShortOfCouriersAreLegalAndLeaveNoOrderBehind(t *testing.T) {
	for seed := range uint64(3) {
		if got := play(t, evening(seed, 45, 6)).Summary(); got.Undelivered > 0 || got.OrdersPerBundle <= 1 {
			t.Errorf("seed %d: %+v", seed, got)
		}
	}
}

func TestOnlyOrdersThatNobodyCanReachAreLeft(t *testing.T) {
	in := evening(1, 20, 6)
	in.Orders[3].Ready = 241
	in.Orders[7].Placed, in.Orders[7].Ready = 300, 310
	in.Orders[9].Ready = 240 // the last minute of the last shifts
	if left := play(t, in).Undelivered; !slices.Equal(left, []string{"o3", "o7"}) {
		t.Fatalf("%v are left", left)
	}
}

func TestLaterOrdersCannotChangeEarlierDecisions(t *testing.T) {
	for seed, cut := range []int{25, 60, 95} {
		in := evening(uint64(seed), 50, 14)
		decided := func(s *mdrp.Solution) (all []any) {
			for _, m := range s.Moves {
				if m.Departure <= cut {
					all = append(all, m)
				}
			}
			for _, b := range s.Bundles {
				if b.Pickup <= cut {
					all = append(all, b)
				}
			}
			return all
		}
		whole := play(t, in)

		ended, rush := *in, *in
		ended.Orders = slices.DeleteFunc(slices.Clone(in.Orders), func(o mdrp.Order) bool { return o.Placed > cut })
		rush.Orders = nil
		for _, o := range evening(99, 15, 0).Orders { // the very next minute, at other restaurants, and first in the file
			o.Name, o.Restaurant.Name, o.Placed, o.Ready = "a"+o.Name, "a"+o.Restaurant.Name, cut+1, cut+1
			rush.Orders = append(rush.Orders, o)
		}
		rush.Orders = append(rush.Orders, ended.Orders...)
		for _, other := range []*mdrp.Instance{&ended, &rush} {
			s := play(t, other)
			if len(decided(whole)) == 0 || reflect.DeepEqual(s.Moves, whole.Moves) {
				t.Fatalf("minute %d shows nothing", cut)
			}
			if !reflect.DeepEqual(decided(s), decided(whole)) {
				t.Errorf("by minute %d it decided\n%v, and with other orders to come\n%v", cut, decided(whole), decided(s))
			}
		}
	}
}
