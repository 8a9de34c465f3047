package roads

// A climb searches up the hierarchy from one end of a route.
type climb struct {
	frontier
	*hierarchy
	backward int32 // 1 from a route's end, 0 from its start
	steps    []step
}

// A step is how a vertex was reached: from a lower one by an arc, or else from -1 by an Edge.
type step struct{ from, by int32 }

func (c *climb) start(g *Graph, s Spot) {
	c.reset()
	seed := func(vertex, ms int32, by Edge) {
		if v := c.ranks[vertex]; ms < c.costs[v] {
			c.reach(v, ms)
			c.steps[v] = step{-1, int32(by)}
		}
	}
	if c.backward == 1 {
		g.arrivals(s, seed)
	} else {
		g.departures(s, seed)
	}
}

// advance takes the next vertex, and goes on from it by the arcs that cost less than limit in all. It does not if a
// quicker way there is known, as then no quickest route passes through it.
func (c *climb) advance(limit int32) (v int32, settled bool) {
	cost, v := c.Pop()
	costs := c.costs
	if cost > costs[v] {
		return v, false
	}
	for _, a := range c.arcs.at(2*v + 1 - c.backward) {
		if costs[a.other]+a.ms < cost {
			return v, false
		}
	}
	first := c.arcs.starts[2*v+c.backward]
	for i, a := range c.arcs.at(2*v + c.backward) {
		if next := cost + a.ms; next < costs[a.other] && next < limit {
			c.reach(a.other, next)
			c.steps[a.other] = step{v, first + int32(i)}
		}
	}
	return v, true
}

// A search is the memory that one caller needs, which is kept for the next.
type search struct {
	forward, backward climb
	edges             []Edge
	buckets
}

func newSearch(h *hierarchy) *search {
	n := len(h.ranks)
	return &search{forward: climb{newFrontier(n), h, 0, make([]step, n)}, backward: climb{newFrontier(n), h, 1, make([]step, n)}}
}

// meet finds the least time between two spots, and the route's highest vertex, which is -1 if it stays on one edge.
func (s *search) meet(g *Graph, from, to Spot) (ms, top int32) {
	ms, _ = g.direct(from, to)
	top = -1
	s.forward.start(g, from)
	s.backward.start(g, to)
	for {
		c, other := &s.forward, &s.backward
		if other.least() < c.least() {
			c, other = other, c
		}
		if c.least() >= ms {
			return ms, top
		}
		if v, _ := c.advance(ms); c.costs[v]+other.costs[v] < ms {
			ms, top = c.costs[v]+other.costs[v], v
		}
	}
}

// unpack lists in s.edges the whole edges of the route that meet found, and returns the part edges before and after.
func (s *search) unpack(top int32) (first, last Edge) {
	s.edges = s.edges[:0]
	first = s.unpackUpTo(top)
	down := s.backward.steps[top]
	for ; down.from >= 0; down = s.backward.steps[down.from] {
		s.unpackArc(down.by)
	}
	return first, Edge(down.by)
}

func (s *search) unpackUpTo(v int32) (first Edge) {
	up := s.forward.steps[v]
	if up.from < 0 {
		return Edge(up.by)
	}
	first = s.unpackUpTo(up.from)
	s.unpackArc(up.by)
	return first
}

func (s *search) unpackArc(a int32) {
	o := s.forward.origins[a]
	for ; o.first >= 0; o = s.forward.origins[o.second] {
		s.unpackArc(o.first)
	}
	s.edges = append(s.edges, Edge(o.second))
}
