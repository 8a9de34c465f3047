package ingest

import (
	"testing"

	"pgregory.net/rapid"

	"tiffin/internal/wire"
)

func TestAtEveryRateOnShiftARiderStaysFreshThoughAFixIsLost(t *testing.T) {
	for _, rate := range rates[idle:] {
		if rate.interval <= 0 || 2*rate.interval+5000 >= wire.FreshFor {
			t.Errorf("%+v", rate)
		}
	}
}

func TestScatterChangesAStandingRidersRateAtMostOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stop := wire.Place{Lat: 17.72, Lon: 83.3}
		carried := []wire.Order{{State: rapid.SampledFrom([]wire.State{wire.Ready, wire.PickedUp}).Draw(t, "state"), Pickup: stop, Dropoff: stop}}
		away, now, changes := rapid.Float64Range(0, 600).Draw(t, "metres away"), activity(0), -1
		for range 50 {
			acc := rapid.Float64Range(1, coarsest).Draw(t, "accuracy")
			at := wire.Fix{Place: stop, Acc: float32(acc)}
			at.Lat += (away + acc*rapid.SampledFrom([]float64{-1, -0.5, 0, 0.5, 1}).Draw(t, "error")) / wire.MetresPerDegree
			if next := now.next(true, carried, &at); next != now {
				now, changes = next, changes+1
			}
		}
		if changes > 1 {
			t.Fatalf("it changed %d times", changes)
		}
	})
}
