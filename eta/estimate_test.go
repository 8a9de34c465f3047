package eta

import (
	"fmt"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tiffin/internal/wire"
)

const noon = (midnight + 12*3600) * 1000

// A minute's ride is a hundredth of a degree, in these tests.
func byDegrees(from, to wire.Place) time.Duration {
	return time.Duration(math.Abs(from.Lat-to.Lat) * 100 * float64(time.Minute))
}

func north(minutes float64) wire.Place { return wire.Place{Lat: 10 + minutes/100, Lon: 80} }

func job(id string, readyIn, ride float64) Job {
	return Job{wire.Order{
		ID: id, State: wire.Accepted, Rider: "r", Pickup: north(0), Dropoff: north(ride),
		PlacedAt: noon, AssignedAt: noon, ReadyAt: noon + millis(60*readyIn),
	}, Basis{Ride: 60 * ride, Imported: true}}
}

func minutesUntil(jobs []Job, away float64) (all []float64) {
	for _, eta := range (Model{}).Estimate(jobs, wire.Fix{TS: noon, Place: north(-away)}, noon, byDegrees) {
		all = append(all, seconds(eta-noon)/60)
	}
	return all
}

func TestCookingAndTheRideToTheRestaurantOverlap(t *testing.T) {
	order := []Job{job("o", 20, 10)}
	there, near, far := minutesUntil(order, 0)[0], minutesUntil(order, 10)[0], minutesUntil(order, 30)[0]
	if near != there || far < near+15 || far > near+18 {
		t.Errorf("with a rider 0, 10 and 30 minutes from food that needs 20: %v, %v and %v", there, near, far)
	}
}

func TestABagIsDeliveredInSequence(t *testing.T) {
	first, second := job("z", 5, 10), job("a", 15, 12)
	first.Trip, first.Stop, second.Trip, second.Stop = "t", 1, "t", 2
	alone, both := minutesUntil([]Job{first}, 0), minutesUntil([]Job{second, first}, 0)
	if waits, follows := both[1]-alone[0], both[0]-both[1]; waits < 9 || waits > 11 || follows < 4 || follows > 6 {
		t.Errorf("the first waits %v minutes for the second, which follows it by %v", waits, follows)
	}
}

func TestARiderWhoArrivedAndRodeOnHasToRideBack(t *testing.T) {
	j := job("o", -5, 0)
	j.State, j.Near, j.NearAt = wire.PickedUp, wire.AtDropoff, noon-60_000
	if there, gone := minutesUntil([]Job{j}, 0.1)[0], minutesUntil([]Job{j}, 10)[0]; there > 2 || gone < 12 {
		t.Errorf("%v minutes from by the door, and %v from 10 minutes away", there, gone)
	}
}

func TestAnEarlyPickupBringsTheEstimateForwardWithoutAPosition(t *testing.T) {
	j := Model{}.Promise([]Job{job("o", 40, 10)}, wire.Fix{}, byDegrees)
	j.State = wire.PickedUp
	if left := seconds(Model{}.Estimate([]Job{j}, wire.Fix{}, noon, byDegrees)[0]-noon) / 60; left > 16 {
		t.Errorf("a ride of 10 minutes has begun, and is given %v", left)
	}
}

func TestAForgottenOrderOrAWrongReadyTimeTeachesNothing(t *testing.T) {
	for _, c := range []struct{ readyIn, deliveredIn float64 }{{10, 12 * 60}, {24 * 60, 25}} {
		m := Model{}
		m.Learn(m.Promise([]Job{job("o", c.readyIn, 10)}, wire.Fix{}, byDegrees), Story{PickedUp: noon + 600_000, Delivered: noon + millis(60*c.deliveredIn)})
		if len(m) > 0 {
			t.Errorf("%+v taught %v", c, m)
		}
	}
}

func TestAnOrderForTonightHoldsUpNoOther(t *testing.T) {
	tonight, now := job("a", 420, 10), job("b", 10, 10)
	if alone, both := minutesUntil([]Job{now}, 0), minutesUntil([]Job{tonight, now}, 0); both[1] != alone[0] || both[0] < 430 {
		t.Errorf("alone it takes %v minutes, and after a booking the two take %v", alone, both)
	}
}

func TestEveryEstimateLiesAheadWhateverWasLearned(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, within := Model{}, func(hours int64) int64 { return noon + rapid.Int64Range(-hours*3600_000, hours*3600_000).Draw(t, "at") }
		for range rapid.IntRange(0, 30).Draw(t, "lessons") {
			j := job("old", 0, rapid.Float64Range(0, 100).Draw(t, "ride"))
			j.ReadyAt *= int64(rapid.IntRange(0, 1).Draw(t, "stated"))
			m.Learn(m.Promise([]Job{j}, wire.Fix{}, byDegrees), Story{0, within(2), within(2), within(2), within(2), within(200), false, false})
		}
		var jobs []Job
		for i := range rapid.IntRange(1, 4).Draw(t, "orders") {
			j := job(fmt.Sprint(i), rapid.Float64Range(-100, 1000).Draw(t, "ready"), rapid.Float64Range(0, 100).Draw(t, "ride"))
			j.State = rapid.SampledFrom([]wire.State{wire.Paid, wire.Accepted, wire.Ready, wire.PickedUp}).Draw(t, "state")
			jobs = append(jobs, j)
		}
		now := within(5)
		for _, eta := range m.Estimate(jobs, wire.Fix{TS: within(5), Place: north(3)}, now, byDegrees) {
			if eta <= now || eta > now+30*86400_000 {
				t.Fatalf("an estimate is %d ms ahead", eta-now)
			}
		}
		if j := m.Promise(jobs, wire.Fix{}, byDegrees); j.PromisedAt < j.ETA {
			t.Fatal("the promise comes before the estimate")
		}
	})
}

func TestAnArrivalAllowsForAccuracy(t *testing.T) {
	type reading struct{ metres, acc float64 } // one every 10 s
	for name, c := range map[string]struct {
		fixes    []reading
		expected bool
		arrives  int // with which fix, or -1
	}{
		"riding up":                   {[]reading{{300, 8}, {95, 8}, {40, 8}}, true, 2},
		"one vague fix on the spot":   {[]reading{{300, 8}, {0, 150}, {280, 8}, {0, 150}, {260, 8}, {0, 150}}, true, -1},
		"indoors, with vague fixes":   {[]reading{{60, 150}, {20, 120}, {70, 150}, {30, 150}}, true, 3},
		"no accuracy stated":          {[]reading{{90, -1}, {70, -1}}, true, 1},
		"passing on the way to other": {[]reading{{90, 5}, {0, 5}, {90, 5}, {200, 5}}, false, -1},
		"stopping out of sequence":    {[]reading{{9, 5}, {0, 5}, {9, 5}, {5, 5}}, false, 3},
	} {
		var a approach
		arrives := -1
		for i, r := range c.fixes {
			fix := wire.Fix{TS: noon + int64(i)*10_000, Lat: 10 + r.metres/wire.MetresPerDegree, Lon: 80, Acc: float32(r.acc)}
			if arrives < 0 && a.arrived(fix, north(0), c.expected) {
				arrives = i
			}
		}
		if arrives != c.arrives {
			t.Errorf("%s: arrives with fix %d, not %d", name, arrives, c.arrives)
		}
	}
}
