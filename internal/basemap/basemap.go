// Package basemap draws vector tiles from an OpenStreetMap extract, and tells the pages which ground to draw on.
//
// Shapes are kept in world units: Web Mercator, with y growing southwards, at the resolution of the deepest tiles.
package basemap

import (
	"encoding/binary"
	"math"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"
	"github.com/tidwall/rtree"

	"tiffin/internal/wire"
)

const (
	maxZoom = 15   // a browser magnifies these tiles for the zooms beyond
	extent  = 8192 // units across a tile
	pixel   = extent / 512
	world   = extent << maxZoom // a unit is 15 cm at the equator
)

// A Map is all that tiles are drawn from. It holds next to no pointers, so it costs the garbage collector little.
type Map struct {
	shapes  []byte                                   // packed end to end
	index   [maxZoom + 1]rtree.RTreeGN[int32, int64] // their offsets, by the zoom at which each first shows
	names   []string                                 // the first is ""
	streets orb.Bound                                // where most of them are
	horizon orb.Ring                                 // where the sea ends, if there is one
}

// A look is all that a tile says about a shape, but for its outline.
type look struct {
	kind  kind
	level level
	name  uint32
}

// add packs a shape: a point, a line, or a polygon's rings. Each coordinate is the step from the one before.
func (m *Map) add(l look, zoom int, parts ...orb.LineString) {
	low, high := corners(parts[0].Bound())
	m.index[zoom].Insert(low, high, int64(len(m.shapes)))
	put := func(numbers ...int) {
		for _, n := range numbers {
			m.shapes = binary.AppendVarint(m.shapes, int64(n))
		}
	}
	put(int(l.kind), int(l.level), int(l.name), len(parts))
	var x, y int
	for _, part := range parts {
		put(len(part))
		for _, p := range part {
			put(int(p[0])-x, int(p[1])-y)
			x, y = int(p[0]), int(p[1])
		}
	}
}

// shape unpacks what add packed.
func (m *Map) shape(offset int64) (look, []orb.LineString) {
	next := func() int64 {
		n, size := binary.Varint(m.shapes[offset:])
		offset += int64(size)
		return n
	}
	l, parts := look{kind(next()), level(next()), uint32(next())}, make([]orb.LineString, next())
	var at orb.Point
	for i := range parts {
		parts[i] = make(orb.LineString, next())
		for j := range parts[i] {
			at = orb.Point{at[0] + float64(next()), at[1] + float64(next())}
			parts[i][j] = at
		}
	}
	return l, parts
}

func corners(b orb.Bound) (low, high [2]int32) {
	return [2]int32{int32(b.Min[0]), int32(b.Min[1])}, [2]int32{int32(b.Max[0]), int32(b.Max[1])}
}

func toWorld(lon, lat float64) [2]int32 {
	p := maptile.Fraction(orb.Point{min(max(lon, -180), 180), min(max(lat, -wire.MaxLat), wire.MaxLat)}, 0)
	return [2]int32{int32(p[0] * world), int32(p[1] * world)}
}

func toDegrees(p orb.Point) orb.Point {
	return orb.Point{p[0]/world*360 - 180, math.Atan(math.Sinh(math.Pi*(1-2*p[1]/world))) * 180 / math.Pi}
}
