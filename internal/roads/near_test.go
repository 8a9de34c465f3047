package roads

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tiffin/internal/town"
	"tiffin/internal/wire"
)

func TestTheEdgesNearAPlaceAreThoseThatLookingAtAllOfThemFinds(t *testing.T) {
	g, err := Build(t.Context(), town.Generate(), Car)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, place := range scatter(g, random, 200) {
		radius, p := 200*random.Float64(), planeAt(place)
		found := map[Edge]float64{}
		for _, s := range g.AppendNear(nil, place, radius) {
			if g.At(s.Edge, s.Offset).MetresTo(s.Place) > 0.01 || math.Abs(s.Place.MetresTo(place)-s.Distance) > 0.01 {
				t.Fatalf("%+v is not where it says", s)
			}
			if least, seen := found[s.Edge]; !seen || s.Distance < least {
				found[s.Edge] = s.Distance
			}
		}
		for e := range Edge(g.Edges()) {
			least, points := math.Inf(1), g.corners(e)
			for i := 1; i < len(points); i++ {
				_, squared := p.project(points[i-1], points[i])
				least = min(least, math.Sqrt(squared))
			}
			if got, seen := found[e]; seen != (g.Open(e) && least <= radius) || seen && math.Abs(got-least) > 1e-6 {
				t.Fatalf("edge %d is %v m away; within %v m, it was found at %v (%v)", e, least, radius, got, seen)
			}
		}
	}
}

func TestAHairpinIsNearTwice(t *testing.T) {
	s := draw("a  b\nd  c", "abcd oneway=yes")
	g := open(t, s.objects, Car).Graph()
	var offsets []float64
	for _, spot := range g.AppendNear(nil, metresFromOrigin(-40, 100), 80) {
		offsets = append(offsets, math.Round(spot.Offset))
	}
	if slices.Sort(offsets); !slices.Equal(offsets, []float64{100, 600}) {
		t.Errorf("the offsets are %v", offsets)
	}
	if got := s.spell(Route{OnRoads: true, Path: g.AppendShape(nil, 1, 0, 450)}); got != "dcb" {
		t.Errorf("backwards, the shape is %s", got)
	}
	if spots := g.AppendNear(nil, wire.Place{Lat: math.NaN()}, 50); len(spots) > 0 {
		t.Errorf("nowhere is near %v", spots)
	}
}

func TestNextLeavesOutWrongWaysAndBannedTurns(t *testing.T) {
	s := draw("  e\na b c\n  d", "ab", "bc", "bd", "eb oneway=yes", "ab>b>bd restriction=no_right_turn")
	g := open(t, s.objects, Car).Graph()
	var next []string
	for _, e := range g.Next(0) {
		next = append(next, s.spell(Route{OnRoads: true, Path: g.AppendShape(nil, e, 0, g.Length(e))}))
	}
	if g.Way(0) != s.ways["ab"] || !slices.Equal(next, []string{"ba", "bc"}) {
		t.Errorf("after ab come %v", next)
	}
}

func TestSearchingMakesNoGarbage(t *testing.T) {
	r := open(t, town.Generate(), Car)
	places, spots, s := scatter(r.graph, rand.New(rand.NewPCG(1, 1)), 2), make([]Spot, 0, 200), newSearch(&r.hierarchy)
	if allocations := testing.AllocsPerRun(10, func() { // without the pool, which the race detector empties at random
		spots = r.graph.AppendNear(spots[:0], places[0], 100)
		s.meet(r.graph, r.graph.end(places[0], departing).Spot, r.graph.end(places[1], arriving).Spot)
	}); allocations > 0 || len(spots) == 0 {
		t.Errorf("%v allocations, for %d spots", allocations, len(spots))
	}
}
