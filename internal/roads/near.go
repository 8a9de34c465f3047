package roads

import (
	"math"
	"math/bits"
	"slices"

	"tiffin/internal/wire"
)

const (
	cellBits      = 13 // a cell of the grid is 2^13 units a side, which is 91 m from north to south
	metresPerUnit = wire.MetresPerDegree / unitsPerDegree

	// Reach is how far from a place, in metres, roads are looked for.
	Reach = 1000
)

// A piece is the straight line from a segment's point to its next.
type piece struct{ segment, point int32 }

// A Spot is a point on an edge that is near some place.
type Spot struct {
	Edge     Edge
	Offset   float64    // metres from the edge's start
	Distance float64    // metres from the place
	Place    wire.Place // the point itself
}

// index files each piece under the cells that it crosses. Cells are hashed, so an extract's empty parts cost nothing.
func (g *Graph) index() {
	buckets := int32(1) << bits.Len(uint(len(g.points)))
	g.grid = group(buckets, func(add func(int32, piece)) {
		for i, s := range g.segments {
			for p := s.first; p < s.last; p++ {
				a, b := g.points[p], g.points[p+1]
				if a.lat > b.lat {
					a, b = b, a
				}
				for row := a.lat >> cellBits; row <= b.lat>>cellBits; row++ {
					from, to := a.lon, b.lon
					if a.lat != b.lat {
						lon := func(lat int32) int32 { return a.lon + int32(int64(b.lon-a.lon)*int64(lat-a.lat)/int64(b.lat-a.lat)) }
						from, to = lon(max(a.lat, row<<cellBits)), lon(min(b.lat, (row+1)<<cellBits))
					}
					for column := (min(from, to) - 1) >> cellBits; column <= (max(from, to)+1)>>cellBits; column++ {
						add(bucket(row, column, buckets), piece{int32(i), p})
					}
				}
			}
		}
	})
}

// bucket keeps the cells of a row side by side in memory.
func bucket(row, column, buckets int32) int32 {
	return (int32(uint64(row)*0x9E3779B97F4A7C15>>32) + column) & (buckets - 1)
}

// A plane is flat around one place. Its coordinates are in units.
type plane struct{ lat, lon, squeeze float64 }

func planeAt(p wire.Place) plane {
	return plane{p.Lat * unitsPerDegree, p.Lon * unitsPerDegree, math.Cos(p.Lat * math.Pi / 180)}
}

func onMap(p wire.Place) bool { return math.Abs(p.Lat) <= wire.MaxLat && math.Abs(p.Lon) <= 180 }

// project finds the point from a to b that is nearest to the centre: its share of the way, and its squared metres.
func (p *plane) project(a, b point) (share, squared float64) {
	x, y := (float64(a.lon)-p.lon)*p.squeeze, float64(a.lat)-p.lat
	dx, dy := float64(b.lon-a.lon)*p.squeeze, float64(b.lat-a.lat)
	if toward, length := -x*dx-y*dy, dx*dx+dy*dy; toward >= length {
		share = 1
	} else if toward > 0 {
		share = toward / length
	}
	x, y = x+share*dx, y+share*dy
	return share, (x*x + y*y) * (metresPerUnit * metresPerUnit)
}

// scan visits each piece within radius metres of the centre, some of them more than once.
func (g *Graph) scan(p *plane, radius float64, visit func(at piece, share, squared float64)) {
	tall := radius / metresPerUnit
	wide := tall / p.squeeze
	for row := int32(p.lat-tall-1) >> cellBits; row <= int32(p.lat+tall+1)>>cellBits; row++ {
		for column := int32(p.lon-wide-1) >> cellBits; column <= int32(p.lon+wide+1)>>cellBits; column++ {
			for _, at := range g.grid.at(bucket(row, column, g.grid.keys())) {
				if share, squared := p.project(g.points[at.point], g.points[at.point+1]); squared <= radius*radius {
					visit(at, share, squared)
				}
			}
		}
	}
}

// spot is on the forward edge, open or not.
func (g *Graph) spot(at piece, share, squared float64) Spot {
	a, b := g.points[at.point], g.points[at.point+1]
	return Spot{edgeOf(at.segment, 0), float64(a.along) + share*(float64(b.along)-float64(a.along)), math.Sqrt(squared), between(a, b, share)}
}

// AppendNear appends, in no order, a spot for each time that an open edge passes within radius metres of a place: one
// for most edges, and two for a hairpin. The radius is at most Reach. It allocates nothing if spots has room.
func (g *Graph) AppendNear(spots []Spot, place wire.Place, radius float64) []Spot {
	if !onMap(place) || !(radius >= 0) {
		return spots
	}
	p, before := planeAt(place), len(spots)
	g.scan(&p, min(radius, Reach), func(at piece, share, squared float64) {
		s := &g.segments[at.segment]
		if share == 0 && at.point > s.first { // the piece before is at least as near
			return
		}
		if share == 1 && at.point+1 < s.last {
			if onward, _ := p.project(g.points[at.point+1], g.points[at.point+2]); onward > 0 {
				return
			}
		}
		forward := g.spot(at, share, squared)
		for direction, open := range s.open {
			spot := forward
			spot.Edge += Edge(direction)
			spot.Offset = g.flip(spot.Edge, spot.Offset)
			if open && !slices.Contains(spots[before:], spot) {
				spots = append(spots, spot)
			}
		}
	})
	return spots
}

// nearest finds where a route from or to a place meets the roads.
func (g *Graph) nearest(place wire.Place, u use) (Spot, bool) {
	if !onMap(place) {
		return Spot{}, false
	}
	p := planeAt(place)
	for _, radius := range [...]float64{20, 100, 300, Reach} {
		best, bestShare, least := piece{}, 0.0, math.Inf(1)
		g.scan(&p, radius, func(at piece, share, squared float64) {
			if squared < least && g.segments[at.segment].uses&u != 0 {
				best, bestShare, least = at, share, squared
			}
		})
		if !math.IsInf(least, 1) {
			return g.spot(best, bestShare, least), true
		}
	}
	return Spot{}, false
}
