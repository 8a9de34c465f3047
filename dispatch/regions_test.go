package dispatch

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"tiffin/dispatch/planner"
	"tiffin/internal/wire"
)

func anywhere(t *rapid.T) plane {
	return planeAt(wire.Place{Lat: rapid.Float64Range(-84, 84).Draw(t, "lat"), Lon: rapid.Float64Range(-180, 180).Draw(t, "lon")})
}

func within(t *rapid.T, metres int) planner.Point {
	return planner.Point{X: float64(rapid.IntRange(-metres, metres).Draw(t, "x")), Y: float64(rapid.IntRange(-metres, metres).Draw(t, "y"))}
}

func TestThePlaneKeepsDistancesAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, a, b := anywhere(t), within(t, 100_000), within(t, 100_000)
		if back := p.point(p.place(a)); a.Distance(back) > 0.01 {
			t.Fatalf("%v came back as %v", a, back)
		}
		if onEarth := p.place(a).MetresTo(p.place(b)); math.Abs(a.Distance(b)-onEarth) > 0.01+onEarth/5000 {
			t.Fatalf("%.1f m became %.1f", onEarth, a.Distance(b))
		}
	})
}

func TestNoRiderIsWithinReachOfTwoRegions(t *testing.T) {
	const reach = 15_000
	rapid.Check(t, func(t *rapid.T) {
		p := anywhere(t)
		orders := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) wire.Order { return wire.Order{Pickup: p.place(within(t, 150_000))} }), 1, 30).Draw(t, "orders")
		regions, placed := regionsOf(orders, reach), 0
		for i, r := range regions {
			placed += len(r.orders)
			for _, other := range regions[:i] {
				for _, a := range r.orders {
					for _, b := range other.orders {
						if a.Pickup.MetresTo(b.Pickup) <= 2*reach || r.name == other.name {
							t.Fatalf("%v is in %s, and %v in %s", a.Pickup, r.name, b.Pickup, other.name)
						}
					}
				}
			}
		}
		if placed != len(orders) {
			t.Fatalf("the regions hold %d of %d orders", placed, len(orders))
		}
	})
}
