package snap

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/need"
	"tiffin/internal/roads"
	"tiffin/internal/town"
	"tiffin/internal/wire"
)

func metres(east, north float64) wire.Place {
	return wire.Place{Lat: north / wire.MetresPerDegree, Lon: 30 + east/wire.MetresPerDegree}
}

// twoStreets run east for a kilometre, 20 m apart, and meet only at their western ends.
func twoStreets(t *testing.T) *Matcher {
	objects := extract.Objects{&osm.Way{ID: 1, Nodes: osm.WayNodes{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}}, Tags: osm.Tags{{Key: "highway", Value: "residential"}}}}
	for i, p := range []wire.Place{metres(1000, 0), metres(0, 0), metres(0, 20), metres(1000, 20)} {
		objects = append(objects, &osm.Node{ID: osm.NodeID(i + 1), Lat: p.Lat, Lon: p.Lon})
	}
	graph, err := roads.Build(t.Context(), objects, roads.Car)
	if err != nil {
		t.Fatal(err)
	}
	return New(graph)
}

// along takes a fix every so many metres of a line, with some noise.
func along(random *rand.Rand, every, noise float64, line ...wire.Place) (fixes []wire.Fix) {
	at := 0.0
	for i, to := range line[1:] {
		from := line[i]
		length := from.MetresTo(to)
		for ; at < length; at += every {
			jitter := func() float64 { return noise * random.NormFloat64() / wire.MetresPerDegree }
			place := wire.Place{Lat: from.Lat + (to.Lat-from.Lat)*at/length + jitter(), Lon: from.Lon + (to.Lon-from.Lon)*at/length + jitter()}
			fixes = append(fixes, wire.Fix{Place: place, Acc: 8})
		}
		at -= length
	}
	return fixes
}

func ridden(m *Matcher, fixes []wire.Fix) (metres, offRoad float64) {
	ride := m.Ride()
	for _, fix := range fixes {
		ride.Add(fix)
	}
	_, metres, offRoad = ride.Line()
	return metres, offRoad
}

func TestARiderStaysOnTheirStreetThoughAnotherIsNearer(t *testing.T) {
	m, trail := twoStreets(t), new(Trail)
	for i, north := range []float64{0, -2, 1, 3, 13, 14, 2, 0} {
		if at := m.Snap(trail, wire.Fix{Place: metres(300+30*float64(i), north), Acc: 8}); at.Lat != 0 {
			t.Errorf("fix %d was put %.0f m north of the street", i, at.Lat*wire.MetresPerDegree)
		}
	}
}

func TestAStandingRiderStaysPutAndAWalkingOneKeepsUp(t *testing.T) {
	m, trail := twoStreets(t), new(Trail)
	first := m.Snap(trail, wire.Fix{Place: metres(300, -4), Acc: 8})
	if again := m.Snap(trail, wire.Fix{Place: metres(301, -3), Acc: 8}); again != first {
		t.Errorf("a metre of noise moved them by %.1f m", again.MetresTo(first))
	}
	for east := 301.0; east < 350; east += 0.5 {
		if behind := m.Snap(trail, wire.Fix{Place: metres(east, -4), Acc: 8}).MetresTo(metres(east, 0)); behind > 2.1 {
			t.Fatalf("at %.1f m they are shown %.1f m behind", east, behind)
		}
	}
}

func TestARiderOffTheRoadsIsLeftAloneAndThenFoundAgain(t *testing.T) {
	m, trail := twoStreets(t), new(Trail)
	fixes := along(rand.New(rand.NewPCG(1, 1)), 20, 0, metres(100, -3), metres(300, -3), metres(300, -300), metres(600, -300), metres(600, -3), metres(900, -3))
	for i, fix := range fixes {
		at, south := m.Snap(trail, fix), -fix.Lat*wire.MetresPerDegree
		if south > 60 && at != fix.Place || (i < 10 || i > len(fixes)-10) && at.Lat != 0 {
			t.Errorf("fix %d, %.0f m from the street, was moved by %.0f m", i, south, at.MetresTo(fix.Place))
		}
	}
	if length, offRoad := ridden(m, fixes); math.Abs(length-1380) > 50 || math.Abs(offRoad-900) > 80 {
		t.Errorf("1,380 m, 900 of them off the roads, were matched as %.0f and %.0f", length, offRoad)
	}
}

func TestTurningRoundIsPaidAndWaitingIsNot(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	fixes := along(random, 25, 3, metres(100, 0), metres(700, 0))
	for range 300 {
		fixes = append(fixes, along(random, 1, 4, metres(700, 0), metres(700.5, 0))...)
	}
	for range 300 { // indoors
		fixes = append(fixes, wire.Fix{Place: metres(700+40*random.NormFloat64(), 40*random.NormFloat64()), Acc: 60})
	}
	fixes = append(fixes, along(random, 25, 3, metres(700, 0), metres(275, 0))...)
	for name, m := range map[string]*Matcher{"on roads": twoStreets(t), "without": New(nil)} {
		if length, _ := ridden(m, fixes); math.Abs(length-1000) > 50 {
			t.Errorf("%s, 600 m out and 400 m back were matched as %.0f m", name, length)
		}
	}
}

func TestAnHoursWaitOffTheRoadsIsNotPaidAtAnyAccuracy(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, acc := range []float64{5, 15, 20, 30, 50} {
		var fixes []wire.Fix
		for range 900 {
			fixes = append(fixes, wire.Fix{Place: metres(acc/1.5*random.NormFloat64(), acc/1.5*random.NormFloat64()), Acc: float32(acc)})
		}
		if length, _ := ridden(New(nil), fixes); length > 10*acc {
			t.Errorf("with an acc of %v m, it was matched as %.0f m", acc, length)
		}
	}
}

func TestAStepAcrossTheAntimeridianIsShort(t *testing.T) {
	east, west := wire.Place{Lat: -16.8, Lon: 179.9999}, wire.Place{Lat: -16.8, Lon: -179.9999}
	if there, back := observe(wire.Fix{Place: east}, west, false), observe(wire.Fix{Place: west}, east, false); there.moved > 22 || back.moved > 22 {
		t.Errorf("21 m were taken for %.0f and %.0f", there.moved, back.moved)
	}
}

// rides are noisy fixes, 4 s apart, along routes between places on the roads.
func rides(t testing.TB, source extract.Source, count int) (m *Matcher, tracks [][]wire.Fix, lengths []float64) {
	router, err := roads.Open(t.Context(), source, roads.TwoWheeler, "")
	if err != nil {
		t.Fatal(err)
	}
	g, random := router.Graph(), rand.New(rand.NewPCG(3, 3))
	somewhere := func() wire.Place { return g.At(roads.Edge(random.IntN(g.Edges())), 0) }
	for len(tracks) < count {
		if route := router.Route(somewhere(), somewhere()); route.OnRoads && route.Metres > 1500 {
			tracks, lengths = append(tracks, along(random, 28, 5, route.Path...)), append(lengths, route.Metres)
		}
	}
	return New(g), tracks, lengths
}

func TestARideThroughATownIsAsLongAsItsRoute(t *testing.T) {
	m, tracks, lengths := rides(t, town.Generate(), 100)
	for i, fixes := range tracks {
		if length, _ := ridden(m, fixes); math.Abs(length-lengths[i]) > 60+lengths[i]/50 {
			t.Errorf("ride %d of %.0f m was matched as %.0f m", i, lengths[i], length)
		}
	}
}

// BenchmarkSnap has 9,000 riders take turns, so that little of what a fix needs is in the processor's cache.
func BenchmarkSnap(b *testing.B) {
	m, tracks, _ := rides(b, extract.File(need.Dataset(b, "osm/chandigarh.osm.pbf")[0]), 9000)
	trails := make([]Trail, len(tracks))
	for i := 0; b.Loop(); i++ {
		rider := i % len(tracks)
		m.Snap(&trails[rider], tracks[rider][i/len(tracks)%len(tracks[rider])])
	}
}
