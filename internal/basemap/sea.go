package basemap

import (
	"cmp"
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/clip"
	"github.com/paulmach/orb/planar"
)

// addSea fills in the sea, which OpenStreetMap has only as coastlines with the water on their right. An extract's
// coast stops short, so each loose end is carried straight out to a horizon, and the sea is closed along that.
func (m *Map) addSea(shore []orb.LineString, streets []orb.Point) {
	size := max(planar.Distance(m.streets.Min, m.streets.Max), 4*extent)
	rings, chains := join(clip.MultiLineString(m.streets.Pad(size/4), shore), false, size/16)
	h := horizon{m.streets.Center(), 1.25 * size}
	var waters, islands []orb.Ring
	for _, ring := range rings {
		if ring.Orientation() == orb.CCW { // clockwise on the map, as y grows southwards
			waters = append(waters, ring)
		} else {
			islands = append(islands, ring)
		}
	}
	whole := closed(h.arc(0, 2*math.Pi))
	if waters = append(waters, h.enclose(chains)...); len(waters) == 0 && len(islands) > 0 {
		waters = []orb.Ring{whole}
	}
	for _, water := range withHoles(waters, islands) {
		if !floods(water, streets) {
			m.addPieces(look{kind: sea}, 0, water)
			m.horizon = whole
		}
	}
}

// floods reports whether a sea covers many streets, as it does when too little of the coast is there to tell its shape.
func floods(water orb.Polygon, streets []orb.Point) bool {
	var tried, wet int
	for i := 0; i < len(streets); i += 1 + len(streets)/200 {
		if tried++; planar.PolygonContains(water, streets[i]) {
			wet++
		}
	}
	return wet > tried/5
}

type horizon struct {
	centre orb.Point
	radius float64
}

func (h horizon) bearing(p orb.Point) float64 { return math.Atan2(p[1]-h.centre[1], p[0]-h.centre[0]) }

// turn is how far it is clockwise from one chain's end to another's start.
func (h horizon) turn(from, to orb.LineString) float64 {
	return math.Mod(h.bearing(to[0])-h.bearing(last(from))+2*math.Pi, 2*math.Pi)
}

func (h horizon) arc(from, turn float64) (points orb.LineString) {
	steps := math.Floor(turn*12) + 1
	for i := 0.0; i <= steps; i++ {
		sin, cos := math.Sincos(from + turn*i/steps)
		points = append(points, orb.Point{h.centre[0] + h.radius*cos, h.centre[1] + h.radius*sin})
	}
	return points
}

// enclose follows each chain, and then the horizon to the next chain, until it is back where it began.
func (h horizon) enclose(chains []orb.LineString) (rings []orb.Ring) {
	for len(chains) > 0 {
		var ring orb.LineString
		for at := 0; ; {
			chain := chains[at]
			if at > 0 {
				chains = slices.Delete(chains, at, at+1)
			}
			next := slices.MinFunc(chains, func(a, b orb.LineString) int { return cmp.Compare(h.turn(chain, a), h.turn(chain, b)) })
			ring = append(append(ring, chain...), h.arc(h.bearing(last(chain)), h.turn(chain, next))...)
			if at = slices.IndexFunc(chains, next.Equal); at == 0 {
				break
			}
		}
		rings, chains = append(rings, closed(ring)), chains[1:]
	}
	return rings
}
