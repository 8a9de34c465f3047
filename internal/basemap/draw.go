package basemap

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/clip"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/geojson"
	"github.com/paulmach/orb/maptile"
	"github.com/paulmach/orb/simplify"
)

// paper is a tile and a margin, which is for the half of a wide road that lies across the edge.
var paper = orb.Bound{Max: orb.Point{extent, extent}}.Pad(16 * pixel)

// search visits the shapes that may show on a tile, until visit returns false.
func (m *Map) search(t maptile.Tile, visit func(offset int64) bool) {
	scale, origin := placeOf(t)
	low, high := corners(orb.Bound{
		Min: orb.Point{origin[0] + paper.Min[0]*scale, origin[1] + paper.Min[1]*scale},
		Max: orb.Point{origin[0] + paper.Max[0]*scale, origin[1] + paper.Max[1]*scale},
	})
	for zoom := range t.Z + 1 {
		m.index[zoom].Search(low, high, func(_, _ [2]int32, offset int64) bool { return visit(offset) })
	}
}

// placeOf is how many world units make one of a tile's, and where its corner is.
func placeOf(t maptile.Tile) (scale float64, origin orb.Point) {
	scale = math.Ldexp(1, maxZoom-int(t.Z))
	return scale, orb.Point{float64(t.X) * extent * scale, float64(t.Y) * extent * scale}
}

func (m *Map) blank(t maptile.Tile) bool {
	blank := true
	m.search(t, func(int64) bool { blank = false; return false })
	return blank
}

// draw makes a gzipped tile. Shapes that look alike become one feature, which is smaller and quicker to draw.
func (m *Map) draw(t maptile.Tile) ([]byte, error) {
	scale, origin := placeOf(t)
	thin := simplify.DouglasPeucker(pixel / 3)
	if t.Z == maxZoom {
		thin.Threshold = 1
	}
	sketches := map[look]*sketch{}
	m.search(t, func(offset int64) bool {
		l, parts := m.shape(offset)
		if kinds[l.kind].form == line && int(t.Z) < kinds[l.kind].named {
			l.name = 0
		}
		for _, part := range parts {
			for i, p := range part {
				part[i] = orb.Point{math.Round((p[0] - origin[0]) / scale), math.Round((p[1] - origin[1]) / scale)}
			}
		}
		if sketches[l] == nil {
			sketches[l] = &sketch{}
		}
		sketches[l].add(kinds[l.kind].form, parts, thin)
		return true
	})
	var layers mvt.Layers
	for _, l := range slices.SortedFunc(maps.Keys(sketches), func(a, b look) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.level, b.level), cmp.Compare(a.name, b.name))
	}) {
		outline := sketches[l].outline()
		if outline == nil {
			continue
		}
		if name := kinds[l.kind].layer; len(layers) == 0 || layers[len(layers)-1].Name != name {
			layers = append(layers, &mvt.Layer{Name: name, Version: 2, Extent: extent})
		}
		layer := layers[len(layers)-1]
		layer.Features = append(layer.Features, &geojson.Feature{Geometry: outline, Properties: m.properties(l)})
	}
	return mvt.MarshalGzipped(layers)
}

func (m *Map) properties(l look) geojson.Properties {
	p := geojson.Properties{"class": kinds[l.kind].class, "level": int(l.level)}
	if l.name != 0 {
		p["name"] = m.names[l.name]
	}
	return p
}

// A sketch gathers the shapes of one look, and so of one form.
type sketch struct {
	points orb.MultiPoint
	lines  orb.MultiLineString
	areas  orb.MultiPolygon
}

func (s *sketch) add(f form, parts []orb.LineString, thin orb.Simplifier) {
	switch f {
	case point:
		s.points = append(s.points, parts[0][0])
	case line:
		for _, part := range clip.LineString(paper, parts[0]) {
			if part = onGrid(thin.LineString(part)); len(part) > 1 {
				s.lines = append(s.lines, part)
			}
		}
	case area:
		var p orb.Polygon
		// The format tells a hole from its outer ring by which way round it goes.
		for i, part := range parts {
			ring := orb.Ring(onGrid(thin.LineString(orb.LineString(clip.Ring(paper, orb.Ring(part))))))
			if len(ring) > 3 && ring.Orientation() != 0 {
				if ring.Orientation() == orb.CCW != (i == 0) {
					ring.Reverse()
				}
				p = append(p, ring)
			} else if i == 0 {
				return
			}
		}
		s.areas = append(s.areas, p)
	}
}

// onGrid rounds the points that clipping made, and drops those that repeat.
func onGrid(l orb.LineString) orb.LineString {
	for i, p := range l {
		l[i] = orb.Point{math.Round(p[0]), math.Round(p[1])}
	}
	return slices.Compact(l)
}

func (s *sketch) outline() orb.Geometry {
	switch {
	case s.points != nil:
		return s.points
	case s.lines != nil:
		return s.lines
	case s.areas != nil:
		return s.areas
	}
	return nil
}
