package roads

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"tiffin/internal/extract"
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

// scatter picks places: some at junctions and corners, and most on or beside an edge.
func scatter(g *Graph, random *rand.Rand, n int) []wire.Place {
	places := make([]wire.Place, n)
	for i := range places {
		places[i] = g.points[random.IntN(len(g.points))].place()
		if e := Edge(random.IntN(g.Edges())); random.IntN(4) > 0 {
			places[i] = g.At(e, random.Float64()*g.Length(e))
			places[i].Lat += (random.Float64() - 0.5) / 2000
		}
	}
	return places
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
	for len(f.Heap) > 0 {
		ms, v := f.Pop()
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

// compareWithDijkstra checks every pair of places, and returns how many were joined by road.
func compareWithDijkstra(r *Router, from, to []wire.Place) (onRoads int, err error) {
	table := r.Table(from, to)
	for i, a := range from {
		for j, want := range dijkstra(r, a, to) {
			b := to[j]
			route := r.Route(a, b)
			if route.Duration != want || r.Duration(a, b) != want || table[i*len(to)+j] != want {
				return 0, fmt.Errorf("%v to %v: Dijkstra takes %v, Route %v, Duration %v and Table %v", a, b, want, route.Duration, r.Duration(a, b), table[i*len(to)+j])
			}
			if route.Path[0] != a || route.Path[len(route.Path)-1] != b {
				return 0, fmt.Errorf("%v to %v: the path is %v", a, b, route.Path)
			}
			if !route.OnRoads {
				continue
			}
			if onRoads++; math.Abs(lengthOf(route.Path)-route.Metres) > 0.5 {
				return 0, fmt.Errorf("%v to %v: the route has %v m, and its path %v", a, b, route.Metres, lengthOf(route.Path))
			}
		}
	}
	return onRoads, nil
}

func lengthOf(path []wire.Place) (metres float64) {
	for i := 1; i < len(path); i++ {
		metres += path[i-1].MetresTo(path[i])
	}
	return metres
}
