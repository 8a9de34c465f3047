package planner

import (
	"cmp"
	"math"
	"slices"
)

// A tree finds things near a point. It is a k-d tree laid out in a slice: the middle of each range splits it.
type tree[T any] []node[T]

type node[T any] struct {
	at         Point
	item       T
	northwards bool // it splits its range by Y
}

// A hit is an item found, with its rank in metres.
type hit[T any] struct {
	item T
	rank float64
}

func newTree[T any](items []T, at func(T) Point) tree[T] {
	t := make(tree[T], len(items))
	for i, item := range items {
		t[i] = node[T]{at: at(item), item: item}
	}
	t.split(false, false)
	return t
}

// split arranges the range along its longer side. It may be sorted that way already.
func (t tree[T]) split(byX, byY bool) {
	if len(t) < 2 {
		return
	}
	low, high := t[0].at, t[0].at
	for _, n := range t {
		low, high = Point{min(low.X, n.at.X), min(low.Y, n.at.Y)}, Point{max(high.X, n.at.X), max(high.Y, n.at.Y)}
	}
	north, mid := high.Y-low.Y > high.X-low.X, len(t)/2
	if north && !byY {
		slices.SortFunc(t, func(a, b node[T]) int { return cmp.Compare(a.at.Y, b.at.Y) })
	} else if !north && !byX {
		slices.SortFunc(t, func(a, b node[T]) int { return cmp.Compare(a.at.X, b.at.X) })
	}
	t[:mid].split(!north, north)
	t[mid+1:].split(!north, north)
	t[mid].northwards = north
}

// best returns the k items of lowest rank, the lowest first. An item's rank is never below its distance from p, and is
// infinite to rule it out. Once it has k, the search looks at only so many more, which bounds the work where all rank badly.
func (t tree[T]) best(p Point, k int, rank func(item T, metres float64) float64) []hit[T] {
	hits, worst, patience := make([]hit[T], 0, min(k, len(t))+1), math.Inf(1), 200+8*k
	var visit func(t tree[T])
	visit = func(t tree[T]) {
		for len(t) > 0 && patience > 0 {
			mid := len(t) / 2
			n, near, far := &t[mid], t[:mid], t[mid+1:]
			gap := p.X - n.at.X
			if n.northwards {
				gap = p.Y - n.at.Y
			}
			if gap > 0 {
				near, far = far, near
			}
			if visit(near); math.Abs(gap) >= worst {
				return
			}
			if metres := p.distance(n.at); metres < worst {
				if r := rank(n.item, metres); r < worst {
					i := len(hits)
					for hits = append(hits, hit[T]{}); i > 0 && hits[i-1].rank > r; i-- {
						hits[i] = hits[i-1]
					}
					if hits[i] = (hit[T]{n.item, r}); len(hits) >= k {
						hits, worst = hits[:k], hits[k-1].rank
					}
				}
			}
			if t = far; len(hits) == k {
				patience--
			}
		}
	}
	visit(t)
	return hits
}

// nearest returns the k items nearest to p, the nearest first.
func (t tree[T]) nearest(p Point, k int) []hit[T] {
	return t.best(p, k, func(_ T, metres float64) float64 { return metres })
}

// cells cuts the tree into compact groups of up to about size items.
func (t tree[T]) cells(size int) []tree[T] {
	if len(t) == 0 {
		return nil
	} else if len(t) <= size {
		return []tree[T]{t}
	}
	mid := len(t) / 2
	cells := t[:mid].cells(size)
	last := &cells[len(cells)-1]
	*last = (*last)[:len(*last)+1] // the splitting item goes with its neighbours in the slice
	return append(cells, t[mid+1:].cells(size)...)
}
