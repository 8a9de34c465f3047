package roads

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"tiffin/internal/extract"
	"tiffin/internal/need"
	"tiffin/internal/wire"
)

func open(t testing.TB, source extract.Source, vehicle Vehicle) *Router {
	t.Helper()
	r, err := Open(t.Context(), source, vehicle, "")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// somewhere is a junction or a corner, or a place up to 50 m from one.
func somewhere(g *Graph, random *rand.Rand) wire.Place {
	p := g.points[random.IntN(len(g.points))].place()
	if random.IntN(4) > 0 {
		p.Lat += (random.Float64() - 0.5) / 1000
		p.Lon += (random.Float64() - 0.5) / 1000
	}
	return p
}

// dijkstra is the textbook search, on the graph without its hierarchy: the time from one place to each of the others.
func dijkstra(r *Router, from wire.Place, to []wire.Place) (times []time.Duration) {
	g, f := r.graph, newFrontier(int(r.graph.exits.keys()))
	relax := func(v, ms int32, _ Edge) {
		if ms < f.costs[v] {
			f.reach(v, ms)
		}
	}
	a := g.end(from, departing)
	g.departures(a.Spot, relax)
	for len(f.heap) > 0 {
		ms, v := f.pop()
		for i, e := range g.exits.at(v) {
			relax(g.heads[int(g.exits.starts[v])+i], ms+g.segment(e).ms, e)
		}
	}
	for _, place := range to {
		b, least := g.end(place, arriving), int32(never)
		if byRoad(&a, &b) {
			least, _ = g.direct(a.Spot, b.Spot)
			g.arrivals(b.Spot, func(v, ms int32, _ Edge) { least = min(least, f.costs[v]+ms) })
		}
		times = append(times, r.duration(&a, &b, least))
	}
	return times
}

type failer interface{ Fatalf(string, ...any) }

// compareWithDijkstra checks every pair of places, and returns how many were joined by road.
func compareWithDijkstra(t failer, r *Router, from, to []wire.Place) (onRoads int) {
	table := r.Table(from, to)
	for i, a := range from {
		for j, want := range dijkstra(r, a, to) {
			b := to[j]
			route := r.Route(a, b)
			if route.Duration != want || r.Duration(a, b) != want || table[i*len(to)+j] != want {
				t.Fatalf("%v to %v: Dijkstra takes %v, Route %v, Duration %v and Table %v", a, b, want, route.Duration, r.Duration(a, b), table[i*len(to)+j])
			}
			if route.Path[0] != a || route.Path[len(route.Path)-1] != b {
				t.Fatalf("%v to %v: the path is %v", a, b, route.Path)
			}
			if !route.OnRoads {
				continue
			}
			if onRoads++; math.Abs(lengthOf(route.Path)-route.Metres) > 0.5 {
				t.Fatalf("%v to %v: the route has %v m, and its path %v", a, b, route.Metres, lengthOf(route.Path))
			}
		}
	}
	return onRoads
}

func lengthOf(path []wire.Place) (metres float64) {
	for i := 1; i < len(path); i++ {
		metres += path[i-1].MetresTo(path[i])
	}
	return metres
}

func TestRoutesInRealCitiesCostWhatDijkstraFinds(t *testing.T) {
	for _, file := range need.Dataset(t, "osm/*.osm.pbf") {
		for vehicle := range profiles {
			t.Run(filepath.Base(file)+"/"+string(vehicle), func(t *testing.T) {
				r, random := open(t, extract.File(file), vehicle), rand.New(rand.NewPCG(1, 2))
				places := make([]wire.Place, 130)
				for i := range places {
					places[i] = somewhere(r.graph, random)
				}
				if onRoads := compareWithDijkstra(t, r, places[:30], places[30:]); onRoads < 2700 {
					t.Errorf("only %d of 3000 routes are on roads", onRoads)
				}
			})
		}
	}
}
