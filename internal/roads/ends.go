package roads

import (
	"math"
	"slices"
)

const (
	noEdge Edge = -1
	// atJunction is in metres. A route that starts or ends this near a junction is bound to none of its roads.
	atJunction = 0.05
)

// ms is the time for some metres of an edge.
func (g *Graph) ms(e Edge, metres float64) int32 {
	if metres <= 0 {
		return 0
	}
	return int32(math.Round(float64(g.segment(e).ms) * metres / g.Length(e)))
}

// departures visits each vertex that a ride from a spot comes to first, with the time and the edge that it takes.
func (g *Graph) departures(from Spot, visit func(vertex, ms int32, by Edge)) {
	for _, e := range [...]Edge{from.Edge, from.Edge.Reverse()} {
		left := g.Length(e) - g.flip(e, from.Offset)
		if left < atJunction {
			visit(g.head(e), 0, noEdge)
		} else if g.Open(e) {
			visit(g.after[e], g.ms(e, left), e)
		}
	}
}

// arrivals visits each vertex that can be the last of a ride to a spot, with the time and the edge that remain.
func (g *Graph) arrivals(to Spot, visit func(vertex, ms int32, by Edge)) {
	for _, e := range [...]Edge{to.Edge, to.Edge.Reverse()} {
		left := g.flip(e, to.Offset)
		for _, v := range g.vertices.at(g.tail(e)) {
			if left < atJunction {
				visit(v, 0, noEdge)
			} else if slices.Contains(g.exits.at(v), e) {
				visit(v, g.ms(e, left), e)
			}
		}
	}
}

// direct is the ride between two spots that stays on one edge. If there is none, it takes never.
func (g *Graph) direct(from, to Spot) (ms int32, by Edge) {
	if from.Edge == to.Edge {
		for _, e := range [...]Edge{from.Edge, from.Edge.Reverse()} {
			if metres := g.flip(e, to.Offset) - g.flip(e, from.Offset); metres >= 0 && g.Open(e) {
				return g.ms(e, metres), e
			}
		}
	}
	return never, noEdge
}
