package roads

import (
	"slices"
	"time"

	"tiffin/internal/wire"
)

// buckets hold, for each vertex that the climb from some destination settled, the time from there (Knopp and others, 2007).
type buckets struct {
	numbers []int32 // by vertex: its bucket, from 1
	filled  []int32 // the vertices that have one
	lists   [][]arc // other is a column
	ends    []end   // by column
	row     []int32
}

// Table gives the time from each place to each other: that from from[i] to to[j] is at i*len(to)+j. Each is what
// Duration would give, at the cost of one search for each place.
func (r *Router) Table(from, to []wire.Place) []time.Duration {
	table := make([]time.Duration, 0, len(from)*len(to))
	if r.graph == nil {
		for _, a := range from {
			for _, b := range to {
				table = append(table, r.estimate(a, b).Duration)
			}
		}
		return table
	}
	s := r.searches.Get().(*search)
	defer r.searches.Put(s)
	s.fill(r.graph, to)
	for _, place := range from {
		a := r.graph.end(place, departing)
		s.scanRow(r.graph, a)
		for j := range s.ends {
			b, ms := &s.ends[j], int32(never)
			if byRoad(&a, b) {
				ms, _ = r.graph.direct(a.Spot, b.Spot)
				ms = min(ms, s.row[j])
			}
			table = append(table, r.duration(&a, b, ms))
		}
	}
	return table
}

func (s *search) fill(g *Graph, to []wire.Place) {
	if s.numbers == nil {
		s.numbers = make([]int32, len(s.backward.costs))
	}
	for i, v := range s.filled {
		s.numbers[v], s.lists[i] = 0, s.lists[i][:0]
	}
	s.filled, s.ends = s.filled[:0], s.ends[:0]
	for column, place := range to {
		s.ends = append(s.ends, g.end(place, arriving))
		s.backward.exhaust(g, s.ends[column], func(v, ms int32) {
			if s.numbers[v] == 0 {
				s.filled = append(s.filled, v)
				if s.numbers[v] = int32(len(s.filled)); len(s.lists) < len(s.filled) {
					s.lists = append(s.lists, nil)
				}
			}
			list := &s.lists[s.numbers[v]-1]
			*list = append(*list, arc{int32(column), ms})
		})
	}
}

func (s *search) scanRow(g *Graph, from end) {
	row := slices.Grow(s.row[:0], len(s.ends))[:len(s.ends)]
	for j := range row {
		row[j] = never
	}
	s.row = row
	s.forward.exhaust(g, from, func(v, ms int32) {
		if number := s.numbers[v]; number > 0 {
			for _, a := range s.lists[number-1] {
				row[a.other] = min(row[a.other], ms+a.ms)
			}
		}
	})
}

// exhaust climbs all the way from an end, and visits each vertex that it settles.
func (c *climb) exhaust(g *Graph, e end, visit func(v, ms int32)) {
	if !e.found {
		return
	}
	for c.start(g, e.Spot); len(c.Heap) > 0; {
		if v, settled := c.advance(never); settled {
			visit(v, c.costs[v])
		}
	}
}
