package live

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tiffin/internal/wire"
)

// The same cases every time, unless -rapid.seed asks for others.
func init() { _ = flag.Set("rapid.seed", "1") }

// Corners of cells, the date line, and the far north and south.
var awkwardPlaces = []wire.Place{
	{},
	{Lat: 17.7, Lon: 83.3},
	{Lat: -33.9, Lon: -70.6},
	{Lat: -16.8, Lon: 180},
	{Lat: 65.9, Lon: -180},
	{Lat: 79.9, Lon: 15.6},
	{Lat: wire.MaxLat, Lon: 180},
	{Lat: -wire.MaxLat, Lon: 0},
}

func placeNear(t *rapid.T, centre wire.Place, degrees, maxLat float64) wire.Place {
	offset := func() float64 { return degrees * float64(rapid.IntRange(-1000, 1000).Draw(t, "offset")) / 1000 }
	return wire.Place{Lat: min(max(centre.Lat+offset(), -maxLat), maxLat), Lon: math.Remainder(centre.Lon+offset(), 360)}
}

func agreesWithBruteForce(p *pair) {
	now, version := later, int64(0)
	rapid.Check(p.TB.(*testing.T), func(t *rapid.T) {
		// Earlier cases' riders move here, or stay behind as stale members of the sets.
		now, version = now+2*wire.FreshFor, version+1
		centre := rapid.SampledFrom(awkwardPlaces).Draw(t, "centre")
		degrees := rapid.SampledFrom([]float64{0.0001, 0.01, 0.3, 5, 180}).Draw(t, "degrees")
		riders := make([]wire.Rider, rapid.IntRange(0, 40).Draw(t, "riders"))
		fixes := make([]wire.Fix, len(riders))
		for i := range riders {
			id := fmt.Sprint(i)
			riders[i] = rapid.SampledFrom([]wire.Rider{working(id, version), working(id, version, "o"), resting(id, version)}).Draw(t, "status")
			fixes[i] = wire.Fix{TS: now - rapid.Int64Range(0, 35).Draw(t, "age")*1000, Place: placeNear(t, centre, degrees, wire.MaxLat)}
		}
		p.set(p.a, riders...)
		for i, rider := range riders {
			p.a.Move(rider.ID, fixes[i])
		}
		must(p, p.a.Flush(p.Context()))

		for range 3 {
			q := Query{
				Place: placeNear(t, centre, degrees, 90), Now: now,
				Radius: degrees * wire.MetresPerDegree * rapid.SampledFrom([]float64{1, 0.3, 3, 0.05, 0}).Draw(t, "radius"),
				Limit:  rapid.IntRange(1, 30).Draw(t, "limit"), OnlyFree: rapid.Bool().Draw(t, "free"),
			}
			got, err := p.b.Nearest(p.Context(), q)
			if want := bruteForce(q, riders, fixes); err != nil || got == nil || !slices.Equal(got, want) {
				t.Fatalf("%+v found %v (%v), want %v", q, got, err, want)
			}
		}
	})
}

func bruteForce(q Query, riders []wire.Rider, fixes []wire.Fix) (found []Nearby) {
	for i, rider := range riders {
		distance := q.MetresTo(fixes[i].Place)
		if rider.OnShift() && (rider.Free() || !q.OnlyFree) && fixes[i].Fresh(q.Now) && distance <= q.Radius {
			found = append(found, Nearby{rider.ID, distance, fixes[i]})
		}
	}
	slices.SortFunc(found, func(a, b Nearby) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID)) })
	return found[:min(len(found), q.Limit)]
}

// GEOSEARCH with this radius misses the rider.
func searchesOverAPole(p *pair) {
	p.set(p.a, working("r", 1))
	p.move(p.a, "r", at(wire.Place{Lat: 84.54, Lon: -175.75}, 0))
	found, err := p.b.Nearest(p.Context(), Query{Lat: 85.05, Lon: 175.165, Radius: 556_000, Limit: 4, Now: later})
	must(p, err)
	equal(p, "found", len(found), 1)
}
