package snap

import "tiffin/internal/roads"

// entered is a set of edges that is emptied in the time it took to fill.
type entered struct {
	bits  []uint64
	edges []roads.Edge
}

func (set *entered) reset(edges int) {
	if set.bits == nil {
		set.bits = make([]uint64, edges/64+1)
	}
	for _, e := range set.edges {
		set.bits[e/64] = 0
	}
	set.edges = set.edges[:0]
}

func (set *entered) add(e roads.Edge) (added bool) {
	if added = set.bits[e/64]&(1<<(e%64)) == 0; added {
		set.bits[e/64] |= 1 << (e % 64)
		set.edges = append(set.edges, e)
	}
	return added
}
