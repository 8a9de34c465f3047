package planner

import (
	"container/heap"
	"math"
)

// An edge is a column that a row may take, at a finite cost.
type edge struct {
	column int
	cost   float64
}

// assign gives each row a column of its own so that the total cost is least, and returns the rows' columns. A row gets -1
// if it and the rows before it cannot all have one.
//
// It adds a row at a time along the shortest augmenting path, found by Dijkstra's search over costs that column prices
// keep from being negative. A search ends at the first free column, so it stays local however large the region is.
func assign(rows [][]edge, columns int) []int {
	type column struct {
		row, via        int     // who has it, and the row from which this search reached it
		cost, viaCost   float64 // of those two edges
		price, distance float64
		reached, done   int // the last searches to reach it and to settle it, counted from 1
	}
	cols, taken := make([]column, columns), make([]int, len(rows))
	for c := range cols {
		cols[c].row = -1
	}
	var queue frontier
	var settled []int
	for start := range rows {
		taken[start], queue, settled = -1, queue[:0], settled[:0]
		search, free := start+1, -1
		for row, base := start, 0.0; row >= 0; {
			for _, e := range rows[row] {
				c := &cols[e.column]
				if d := base + e.cost - c.price; c.done != search && (c.reached != search || d < c.distance) {
					c.reached, c.distance, c.via, c.viaCost = search, d, row, e.cost
					queue = append(queue, edge{e.column, d})
					heap.Fix(&queue, len(queue)-1)
				}
			}
			next := queue.pop()
			for next >= 0 && cols[next].done == search {
				next = queue.pop()
			}
			if next < 0 {
				break
			}
			c := &cols[next]
			c.done, settled = search, append(settled, next)
			if row, base = c.row, c.distance-c.cost+c.price; row < 0 {
				free = next
			}
		}
		if free < 0 {
			continue
		}
		for _, c := range settled {
			cols[c].price += math.Min(0, cols[c].distance-cols[free].distance)
		}
		for free >= 0 {
			c := &cols[free]
			c.row, c.cost = c.via, c.viaCost
			free, taken[c.row] = taken[c.row], free
		}
	}
	return taken
}

// A frontier is a heap of columns, the nearest first.
type frontier []edge

func (f frontier) Len() int           { return len(f) }
func (f frontier) Less(i, j int) bool { return f[i].cost < f[j].cost }
func (f frontier) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(e any)        { *f = append(*f, e.(edge)) }
func (f *frontier) Pop() any          { *f = (*f)[:len(*f)-1]; return nil }

// pop removes the nearest column and returns it, or -1.
func (f *frontier) pop() int {
	if len(*f) == 0 {
		return -1
	}
	column := (*f)[0].column
	heap.Pop(f)
	return column
}
