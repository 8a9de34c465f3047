package basemap

import (
	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
	"github.com/tidwall/rtree"
)

// join links lines end to end, and turns them round to do so if it may. Where the extract lacks a piece, it jumps to
// the nearest loose end within reach. It returns the rings that closed, and the chains that did not.
func join(lines []orb.LineString, mayTurn bool, reach float64) (rings []orb.Ring, chains []orb.LineString) {
	chains = lines
	// What meets exactly goes first, so that no jump takes another line's place.
	for _, reach := range []float64{0, reach} {
		var loose rtree.RTreeG[int] // a line's index, or its complement for the line's far end
		each := func(i int, do func(low, high [2]float64, end int)) {
			do(chains[i][0], chains[i][0], i)
			do(last(chains[i]), last(chains[i]), ^i)
		}
		for i := range chains {
			each(i, loose.Insert)
		}
		var open []orb.LineString
		for i, chain := range chains {
			if chain == nil {
				continue
			}
			each(i, loose.Delete)
			for _, backwards := range []bool{false, true} {
				for {
					gap := planar.Distance(last(chain), chain[0])
					end, found := nearest(&loose, last(chain), min(gap, reach), func(end int) bool { return mayTurn || end < 0 == backwards })
					if !found || gap == 0 {
						break
					}
					next := max(end, ^end)
					if each(next, loose.Delete); end < 0 {
						chains[next].Reverse()
					}
					chain, chains[next] = append(chain, chains[next]...), nil
				}
				chain.Reverse()
			}
			if planar.Distance(last(chain), chain[0]) <= reach {
				rings = append(rings, closed(chain))
			} else {
				open = append(open, chain)
			}
		}
		chains = open
	}
	return rings, chains
}

func nearest(ends *rtree.RTreeG[int], to orb.Point, reach float64, suits func(int) bool) (end int, found bool) {
	ends.Nearby(rtree.BoxDist[float64, int](to, to, nil), func(at, _ [2]float64, candidate int, _ float64) bool {
		if planar.Distance(at, to) > reach {
			return false
		}
		end, found = candidate, suits(candidate)
		return !found
	})
	return end, found
}

func last(l orb.LineString) orb.Point { return l[len(l)-1] }

func closed(l orb.LineString) orb.Ring {
	if l[0] != last(l) {
		l = append(l, l[0])
	}
	return orb.Ring(l)
}

// withHoles gives each hole to the smallest ring around it: an island in a lake may have a pond of its own.
func withHoles(outers, holes []orb.Ring) []orb.Polygon {
	polygons, sizes := make([]orb.Polygon, len(outers)), make([]float64, len(outers))
	var boxes rtree.RTreeG[int]
	for i, outer := range outers {
		polygons[i], sizes[i] = orb.Polygon{outer}, planar.Area(orb.Polygon{outer})
		boxes.Insert(outer.Bound().Min, outer.Bound().Max, i)
	}
	for _, hole := range holes {
		owner, size := -1, planar.Area(orb.Polygon{hole})
		boxes.Search(hole[0], hole[0], func(_, _ [2]float64, i int) bool {
			if sizes[i] > size && (owner < 0 || sizes[i] < sizes[owner]) && planar.RingContains(outers[i], hole[0]) {
				owner = i
			}
			return true
		})
		if owner >= 0 {
			polygons[owner] = append(polygons[owner], hole)
		}
	}
	return polygons
}
