//go:build unix

package planner_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"tiffin/dispatch/planner"
	"tiffin/internal/cpu"
)

func BenchmarkRound(b *testing.B) {
	usual := city{orders: 2000, riders: 10_000, restaurants: 1500, side: 25_000, busy: 0.3}
	hubs, short, swamped := usual, usual, usual
	hubs.hubs = 20
	short.riders, short.busy = 1500, 0.9
	swamped.riders, swamped.busy, swamped.restaurants = 200, 0.9, 50
	for _, c := range []struct {
		name string
		city
	}{{"even", usual}, {"hubs", hubs}, {"short", short}, {"swamped", swamped}} {
		for _, city := range []city{c.city, c.times(10)} {
			b.Run(fmt.Sprintf("%s/orders=%d/riders=%d", c.name, city.orders, city.riders), func(b *testing.B) {
				s := city.snapshot(rand.New(rand.NewPCG(1, 0)))
				var m meter
				before := cpu.Used()
				for b.Loop() {
					m = meter{}
					planner.Plan(s, &m, planner.Defaults())
				}
				b.ReportMetric((cpu.Used()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
				b.ReportMetric(float64(m.places), "places")
				b.ReportMetric(float64(m.pairs), "pairs")
			})
		}
	}
}
