package eta

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"tiffin/internal/wire"
)

// serve makes each order's promise from what has been delivered before it was placed.
func serve(m Model, orders []delivery) {
	var underWay []delivery
	for i := range orders {
		d := &orders[i]
		for len(underWay) > 0 && underWay[0].Delivered <= d.PlacedAt {
			m.Learn(underWay[0].Job, underWay[0].Story)
			underWay = underWay[1:]
		}
		d.Job = m.Promise([]Job{d.Job}, wire.Fix{}, emptyRoads)
		at, _ := slices.BinarySearchFunc(underWay, d.Delivered, func(u delivery, at int64) int { return cmp.Compare(u.Delivered, at) })
		underWay = slices.Insert(underWay, at, *d)
	}
	for _, d := range underWay {
		m.Learn(d.Job, d.Story)
	}
}

func minutes(d delivery) float64 { return seconds(d.Delivered-d.PlacedAt) / 60 }

// fixedGuessError is the mean error, in minutes, of a fixed time plus a straight line at a fixed speed. Both are fitted
// to the very orders that they are judged on, which no operator could do.
func fixedGuessError(orders []delivery) float64 {
	best, rest := math.Inf(1), make([]float64, len(orders))
	for perKM := 1.0; perKM <= 8; perKM += 0.25 {
		for i, d := range orders {
			rest[i] = minutes(d) - perKM*d.Pickup.MetresTo(d.Dropoff)/1000
		}
		slices.Sort(rest)
		var sum float64
		for _, r := range rest {
			sum += math.Abs(r - rest[len(rest)/2])
		}
		best = min(best, sum/float64(len(rest)))
	}
	return best
}

func TestPromisesAreKeptInACityThatTheModelWasNotToldAbout(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c, m := newCity(seed), Model{}
			var judged []delivery
			for day := range 8 {
				orders := c.day(day, 1200)
				if serve(m, orders); day >= 5 {
					judged = append(judged, orders...)
				}
			}
			var inTime, wrongBy, slack float64
			for _, d := range judged {
				share := 1 / float64(len(judged))
				if d.Delivered <= d.PromisedAt {
					inTime += share
				}
				wrongBy += share * math.Abs(seconds(d.Delivered-d.ETA)) / 60
				slack += share * seconds(d.PromisedAt-d.ETA) / 60
			}
			fixed := fixedGuessError(judged)
			t.Logf("%.1f%% within a promise %.1f min after the estimate; first estimate wrong by %.2f min, a fixed guess by %.2f: %.2f of it",
				100*inTime, slack, wrongBy, fixed, wrongBy/fixed)
			if inTime < 0.85 || inTime > 0.95 || wrongBy > fixed/2 {
				t.Error("wanted 85 to 95% within the promise, and at most half the error")
			}
		})
	}
}

func TestTheLiveEstimateClosesInWithoutFlicker(t *testing.T) {
	c, m := newCity(9), Model{}
	for day := range 5 {
		serve(m, c.day(day, 1200))
	}
	orders := c.day(5, 1200)
	serve(m, orders)
	orders = orders[500:650]
	var changes, reversals, atFirst, atPickup, atLast float64
	for _, d := range orders {
		wrongBy := func(eta int64) float64 { return math.Abs(seconds(d.Delivered-eta)) / 60 / float64(len(orders)) }
		shown, lastStep, lastAt := d.ETA, int64(0), int64(0)
		atFirst += wrongBy(shown)
		for now := d.PlacedAt; now < d.Delivered; now += 10_000 {
			j, position := d.seenAt(now)
			position.Place = c.near(position.Place, 0.0001) // 11 m of noise
			if eta := m.Estimate([]Job{j}, position, now, emptyRoads)[0]; !steady(shown, eta, now) {
				if (eta-shown)*lastStep < 0 && now-lastAt <= 30_000 {
					reversals++
				}
				shown, lastStep, lastAt, changes = eta, eta-shown, now, changes+1
			}
			if shown <= now {
				t.Fatalf("an estimate lies %d ms in the past", now-shown)
			}
			if now >= d.PickedUp && now < d.PickedUp+10_000 {
				atPickup += wrongBy(shown)
			}
		}
		atLast += wrongBy(shown)
	}
	changes, reversals = changes/float64(len(orders)), reversals/float64(len(orders))
	t.Logf("wrong by %.2f min at first, %.2f at pickup and %.2f at last; %.1f changes an order, and %.2f taken back within 30 s",
		atFirst, atPickup, atLast, changes, reversals)
	if atPickup >= atFirst || atLast >= atPickup || changes > 15 || reversals > 1 {
		t.Error("wanted an error that falls, few changes, and hardly any taken back")
	}
}
