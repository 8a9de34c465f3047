package dispatch

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"tiffin/internal/wire"
)

// A cube is one of those that space is cut into.
type cube [3]int

func cubeAt(p wire.Place, side float64) (c cube) {
	for i, x := range vectorTo(p) {
		c[i] = int(math.Floor(x * earthRadius / side))
	}
	return c
}

// A region is waiting orders that are planned together: those in cubes that touch. A cube is twice as wide as a rider
// is ever sent, so no rider is within reach of two regions, and regions have no edges to fight over.
type region struct {
	name   string // of its first cube
	cubes  []cube // those that hold its pickups
	orders []wire.Order
	plane
}

func regionsOf(orders []wire.Order, reach float64) (regions []region) {
	unclaimed := map[cube][]wire.Order{}
	for _, o := range orders {
		c := cubeAt(o.Pickup, 2*reach)
		unclaimed[c] = append(unclaimed[c], o)
	}
	for _, first := range slices.SortedFunc(maps.Keys(unclaimed), func(a, b cube) int { return slices.Compare(a[:], b[:]) }) {
		r := region{name: fmt.Sprintf("%d,%d,%d", first[0], first[1], first[2])}
		for queue := []cube{first}; len(queue) > 0; queue = queue[1:] {
			if c := queue[0]; unclaimed[c] != nil {
				r.cubes, r.orders, queue = append(r.cubes, c), append(r.orders, unclaimed[c]...), append(queue, c.around()...)
				delete(unclaimed, c)
			}
		}
		if r.orders == nil {
			continue
		}
		var sum vector
		for _, o := range r.orders {
			sum = sum.plus(1, vectorTo(o.Pickup))
		}
		r.plane = planeAt(sum.place())
		regions = append(regions, r)
	}
	return regions
}

// around is the cube and the 26 that touch it.
func (c cube) around() []cube {
	all := make([]cube, 27)
	for i := range all {
		all[i] = cube{c[0] + i%3 - 1, c[1] + i/3%3 - 1, c[2] + i/9 - 1}
	}
	return all
}
