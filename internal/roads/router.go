package roads

import (
	"math"
	"sync"
	"time"

	"tiffin/internal/wire"
)

const (
	detour  = 1.35 // how much longer than the straight line a ride is taken to be
	offRoad = 12   // km/h between a place and its road
)

// A Router always answers: by road where it can, and otherwise with an estimate from the straight line.
type Router struct {
	profile   profile
	graph     *Graph
	hierarchy hierarchy
	searches  sync.Pool
}

// A Route is the quickest way between two places. It includes the straight stretch between each place and its road.
type Route struct {
	Metres   float64
	Duration time.Duration
	Path     []wire.Place // from the one place to the other: two points at least
	OnRoads  bool         // false for an estimate
}

// Straight makes a router that knows no roads.
func Straight(vehicle Vehicle) *Router { return &Router{profile: profiles[vehicle]} }

// Graph is nil if the router knows no roads.
func (r *Router) Graph() *Graph { return r.graph }

// Reach is a distance in metres that no ride of so many seconds gets beyond, however its time was rounded.
func (r *Router) Reach(seconds float64) float64 { return (seconds + 1) * r.profile.fastest() / 3.6 }

// An end is a place, with where its routes meet the roads.
type end struct {
	Spot
	place wire.Place
	found bool
}

func (g *Graph) end(place wire.Place, u use) end {
	e := end{place: place}
	if g != nil {
		e.Spot, e.found = g.nearest(place, u)
	}
	return e
}

// byRoad is false if a place has no road, or if the two are nearer to each other than to their roads.
func byRoad(a, b *end) bool {
	aside := a.Distance + b.Distance
	return a.found && b.found && (math.Abs(a.place.Lat-b.place.Lat)*wire.MetresPerDegree >= aside || a.place.MetresTo(b.place) >= aside)
}

// Duration is Route's, without the work for its path. It allocates nothing.
func (r *Router) Duration(from, to wire.Place) time.Duration {
	a, b, ms := r.graph.end(from, departing), r.graph.end(to, arriving), int32(never)
	if byRoad(&a, &b) {
		s := r.searches.Get().(*search)
		defer r.searches.Put(s)
		ms, _ = s.meet(r.graph, a.Spot, b.Spot)
	}
	return r.duration(&a, &b, ms)
}

// Route finds the quickest way. It allocates only the path.
func (r *Router) Route(from, to wire.Place) Route {
	if a, b := r.graph.end(from, departing), r.graph.end(to, arriving); byRoad(&a, &b) {
		s := r.searches.Get().(*search)
		defer r.searches.Put(s)
		if ms, top := s.meet(r.graph, a.Spot, b.Spot); ms < never {
			path, metres := s.trace(r.graph, &a, &b, top)
			return Route{a.Distance + metres + b.Distance, r.duration(&a, &b, ms), path, true}
		}
	}
	route := r.estimate(from, to)
	route.Path = []wire.Place{from, to}
	return route
}

// trace draws the route that meet found, and measures the part of it that is on roads.
func (s *search) trace(g *Graph, a, b *end, top int32) (path []wire.Place, metres float64) {
	first, last := noEdge, noEdge
	if s.edges = s.edges[:0]; top >= 0 {
		first, last = s.unpack(top)
	}
	points := 4 + len(g.corners(a.Edge)) + len(g.corners(b.Edge))
	for _, e := range s.edges {
		points += len(g.corners(e)) - 1
		metres += g.Length(e)
	}
	path = appendNew(append(make([]wire.Place, 0, points), a.place), a.Place)
	part := func(e Edge, from, to float64) {
		path, metres = g.appendCorners(path, e, from, to), metres+to-from
	}
	if top < 0 {
		_, e := g.direct(a.Spot, b.Spot)
		part(e, g.flip(e, a.Offset), g.flip(e, b.Offset))
	}
	if first != noEdge {
		part(first, g.flip(first, a.Offset), g.Length(first))
		path = appendNew(path, g.At(first, g.Length(first)))
	}
	for _, e := range s.edges {
		path = g.appendWhole(path, e)
	}
	if last != noEdge {
		part(last, 0, g.flip(last, b.Offset))
	}
	if path = appendNew(appendNew(path, b.Place), b.place); len(path) == 1 {
		path = append(path, b.place)
	}
	return path, metres
}

// duration is the time between two places whose roads are ms apart.
func (r *Router) duration(a, b *end, ms int32) time.Duration {
	if ms == never {
		return r.estimate(a.place, b.place).Duration
	}
	return time.Duration(ms)*time.Millisecond + timeFor(a.Distance+b.Distance, offRoad)
}

func (r *Router) estimate(from, to wire.Place) Route {
	metres := from.MetresTo(to) * detour
	return Route{Metres: metres, Duration: timeFor(metres, r.profile.typical)}
}

func timeFor(metres, kmh float64) time.Duration {
	return time.Duration(metres/kmh*3600) * time.Millisecond
}
