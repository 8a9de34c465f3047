package planner

import "math"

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
	t.split()
	return t
}

// split arranges the range along its longer side.
func (t tree[T]) split() {
	if len(t) < 2 {
		return
	}
	low, high := t[0].at, t[0].at
	for _, n := range t {
		low, high = Point{min(low.X, n.at.X), min(low.Y, n.at.Y)}, Point{max(high.X, n.at.X), max(high.Y, n.at.Y)}
	}
	north, mid := high.Y-low.Y > high.X-low.X, len(t)/2
	// Hoare's selection puts the median in the middle.
	for first, last := 0, len(t)-1; first < last; {
		pivot, i, j := along(t[mid].at, north), first, last
		for i <= j {
			for along(t[i].at, north) < pivot {
				i++
			}
			for along(t[j].at, north) > pivot {
				j--
			}
			if i <= j {
				t[i], t[j] = t[j], t[i]
				i, j = i+1, j-1
			}
		}
		if j < mid {
			first = i
		}
		if i > mid {
			last = j
		}
	}
	t[mid].northwards = north
	t[:mid].split()
	t[mid+1:].split()
}

func along(p Point, north bool) float64 {
	if north {
		return p.Y
	}
	return p.X
}

// best returns the k items of lowest rank under a limit, the lowest first. An item's rank is never below its distance from p.
// Once it has k, the search looks at only so many more, which bounds the work where all rank badly.
func (t tree[T]) best(p Point, k int, limit float64, rank func(item T, metres float64) float64) []hit[T] {
	hits, worst, patience := make([]hit[T], 0, min(k, len(t))+1), limit, 200+8*k
	var visit func(t tree[T])
	visit = func(t tree[T]) {
		for len(t) > 0 && patience > 0 {
			mid := len(t) / 2
			n, near, far := &t[mid], t[:mid], t[mid+1:]
			gap := along(p, n.northwards) - along(n.at, n.northwards)
			if gap > 0 {
				near, far = far, near
			}
			if visit(near); math.Abs(gap) >= worst {
				return
			}
			if metres := p.Distance(n.at); metres < worst {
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
