// Package roads knows the streets: it builds a graph from an extract, finds the roads near a place, and answers routes
// and tables of travel times. Nothing in it changes once it is built, so all of it may be used concurrently.
package roads

import (
	"sort"

	"github.com/paulmach/osm"

	"tiffin/internal/wire"
)

// A Graph is the roads that one kind of vehicle may use.
//
// Routes are searched over vertices. Vertex j is junction j with nothing to remember; a junction has a further vertex
// for each way of coming to it that limits where one may go next (see turns.go).
type Graph struct {
	segments []segment
	points   []point
	grid     lists[piece]

	exits    lists[Edge]  // by vertex
	heads    []int32      // the vertex that each of exits.items leads to
	after    []int32      // by edge: the vertex that a ride which starts on it comes to
	vertices lists[int32] // by junction
}

// A segment is the part of a way from one junction to the next.
type segment struct {
	way         osm.WayID
	ends        [2]int32 // junctions
	first, last int32    // points
	ms          int32
	open        [2]bool // forwards, backwards
	local       bool    // only for rides that start or end there
	uses        use
}

// A point is a corner of a segment, in ten-millionths of a degree.
type point struct {
	lat, lon int32
	along    float32 // metres from the segment's start
}

const unitsPerDegree = 1e7

func (p point) place() wire.Place {
	return wire.Place{Lat: float64(p.lat) / unitsPerDegree, Lon: float64(p.lon) / unitsPerDegree}
}

// An Edge is one direction of the road between two neighbouring junctions. Edges are numbered from 0 to Graph.Edges.
type Edge int32

func edgeOf(segment int32, direction int) Edge { return Edge(segment*2 + int32(direction)) }

// Reverse is the same road in the other direction, which may not be Open.
func (e Edge) Reverse() Edge { return e ^ 1 }

func (e Edge) direction() int { return int(e & 1) }

func (g *Graph) segment(e Edge) *segment { return &g.segments[e>>1] }
func (g *Graph) tail(e Edge) int32       { return g.segment(e).ends[e.direction()] }
func (g *Graph) head(e Edge) int32       { return g.tail(e.Reverse()) }

// Edges is one more than the highest Edge.
func (g *Graph) Edges() int { return 2 * len(g.segments) }

// Open is false for the wrong direction of a one-way street.
func (g *Graph) Open(e Edge) bool { return g.segment(e).open[e.direction()] }

// Way is the way that e is part of.
func (g *Graph) Way(e Edge) osm.WayID { return g.segment(e).way }

// Length is in metres.
func (g *Graph) Length(e Edge) float64 { return float64(g.points[g.segment(e).last].along) }

// Next lists the open edges that may follow e, among them e.Reverse() where one may turn round. It obeys the restrictions
// that depend on e alone; routes also obey those that span several edges. The caller must not change the list.
func (g *Graph) Next(e Edge) []Edge { return g.exits.at(g.after[e]) }

// At is the place that lies offset metres along e.
func (g *Graph) At(e Edge, offset float64) wire.Place {
	points, along := g.corners(e), g.flip(e, offset)
	i := sort.Search(len(points), func(i int) bool { return float64(points[i].along) >= along })
	if i == 0 || i == len(points) {
		return points[max(i-1, 0)].place()
	}
	a, b := points[i-1], points[i]
	return between(a, b, (along-float64(a.along))/(float64(b.along)-float64(a.along)))
}

// AppendShape appends the line of e between two offsets, with both its ends, and never repeats the last place of path.
func (g *Graph) AppendShape(path []wire.Place, e Edge, from, to float64) []wire.Place {
	return appendNew(g.appendCorners(appendNew(path, g.At(e, from)), e, from, to), g.At(e, to))
}

// appendCorners appends the corners of e that lie strictly between two offsets.
func (g *Graph) appendCorners(path []wire.Place, e Edge, from, to float64) []wire.Place {
	points := g.corners(e)
	for i := range points {
		if e.direction() == 1 {
			i = len(points) - 1 - i
		}
		if offset := g.flip(e, float64(points[i].along)); from < offset && offset < to {
			path = appendNew(path, points[i].place())
		}
	}
	return path
}

// appendWhole is a quicker AppendShape for all of e, where path ends at e's start.
func (g *Graph) appendWhole(path []wire.Place, e Edge) []wire.Place {
	points := g.corners(e)
	for i := 1; i < len(points); i++ {
		if e.direction() == 0 {
			path = append(path, points[i].place())
		} else {
			path = append(path, points[len(points)-1-i].place())
		}
	}
	return path
}

func (g *Graph) corners(e Edge) []point {
	s := g.segment(e)
	return g.points[s.first : s.last+1]
}

// flip turns an offset along e into one along its segment, and back.
func (g *Graph) flip(e Edge, offset float64) float64 {
	if e.direction() == 1 {
		return g.Length(e) - offset
	}
	return offset
}

func between(a, b point, share float64) wire.Place {
	return wire.Place{
		Lat: (float64(a.lat) + share*float64(b.lat-a.lat)) / unitsPerDegree,
		Lon: (float64(a.lon) + share*float64(b.lon-a.lon)) / unitsPerDegree,
	}
}

func appendNew(path []wire.Place, p wire.Place) []wire.Place {
	if len(path) > 0 && path[len(path)-1] == p {
		return path
	}
	return append(path, p)
}
