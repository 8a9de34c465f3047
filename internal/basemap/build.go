package basemap

import (
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/clip"
	"github.com/paulmach/orb/planar"
	"github.com/paulmach/osm"
)

// build turns what was read into shapes, and reports whether there is a street among them.
func (l *loader) build() bool {
	var shore []orb.LineString
	var streets []orb.Point
	for _, w := range l.ways {
		l.progress("shapes")
		switch parts := l.stretches(w.span); {
		case len(parts) == 0:
		case w.kind == coast:
			shore = append(shore, parts...)
		case kinds[w.kind].form == area:
			l.addArea(w.look, orb.Polygon{closed(slices.Concat(parts...))})
		default:
			for _, part := range parts {
				l.add(w.look, kinds[w.kind].zoom, part)
				if w.kind >= road {
					streets = append(streets, part[0], part[len(part)-1])
				}
			}
		}
	}
	for _, r := range l.relations {
		l.progress("shapes")
		for _, p := range withHoles(l.rings(r.outer), l.rings(r.inner)) {
			l.addArea(r.look, p)
		}
	}
	if len(streets) == 0 {
		return false
	}
	l.streets = mostOf(streets)
	l.addSea(shore, streets)
	return true
}

func (l *loader) rings(ways []osm.WayID) []orb.Ring {
	var parts []orb.LineString
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ways))) {
		parts = append(parts, l.stretches(l.members[id])...)
	}
	rings, _ := join(parts, true, math.Inf(1))
	return rings
}

// addArea adds a polygon and its name, each from the zoom at which the polygon is large enough for it.
func (m *Map) addArea(l look, p orb.Polygon) {
	centre, size := planar.CentroidArea(p)
	if size <= 0 || l.level == tunnel {
		return
	}
	zoomFor := func(pixels float64) int { return maxZoom + int(math.Ceil(math.Log2(pixels*pixel/math.Sqrt(size)))) }
	k := kinds[l.kind]
	if zoom := max(k.named, zoomFor(48)); l.name != 0 && zoom <= maxZoom+1 && planar.PolygonContains(p, centre) {
		m.add(look{kind: landmarkOf[l.kind], name: l.name}, min(zoom, maxZoom), orb.LineString{centre})
	}
	m.addPieces(look{kind: l.kind}, min(max(k.zoom, zoomFor(3)), maxZoom), p)
}

// addPieces halves a polygon until its pieces are small, so that a tile on a shore does not pay for the whole sea.
func (m *Map) addPieces(l look, zoom int, p orb.Polygon) {
	const mostPoints, overlap = 2000, 2 * pixel
	parts, points := make([]orb.LineString, len(p)), 0
	for i, ring := range p {
		parts[i], points = orb.LineString(ring), points+len(ring)
	}
	box, axis := p.Bound(), 0
	if box.Top()-box.Bottom() > box.Right()-box.Left() {
		axis = 1
	}
	if points <= mostPoints || box.Max[axis]-box.Min[axis] < extent/4 {
		m.add(l, zoom, parts...)
		return
	}
	first, second := box, box
	first.Max[axis], second.Min[axis] = box.Center()[axis]+overlap, box.Center()[axis]-overlap
	for _, half := range []orb.Bound{first, second} {
		if piece := clip.Polygon(half, p.Clone()); piece != nil {
			m.addPieces(l, zoom, piece)
		}
	}
}

// mostOf is the box around some points, but for the few that lie far from the rest.
func mostOf(points []orb.Point) (box orb.Bound) {
	values := make([]float64, len(points))
	for axis := range 2 {
		for i, p := range points {
			values[i] = p[axis]
		}
		slices.Sort(values)
		low, high := values[len(values)/50], values[len(values)-1-len(values)/50]
		from, _ := slices.BinarySearch(values, low-(high-low)/8)
		to, _ := slices.BinarySearch(values, high+(high-low)/8+1)
		box.Min[axis], box.Max[axis] = values[from], values[to-1]
	}
	return box
}
