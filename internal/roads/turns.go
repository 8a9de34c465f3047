package roads

import "slices"

// A state is a junction, with what must be remembered of how a ride came there. Each is a vertex, so the searches need
// know nothing of restrictions, and the graph grows only where there are some.
type state struct {
	junction int32
	trail    trail
	arriving bool // it has left the public roads for local ones, and may not come back
}

// connect makes the vertices, and their exits.
func (g *Graph) connect(r *restrictions) {
	states, numbers := make([]state, r.junctions), map[state]int32{}
	for j := range r.junctions {
		states[j].junction = j
	}
	vertex := func(s state) int32 {
		if s == states[s.junction] {
			return s.junction
		}
		if _, known := numbers[s]; !known {
			numbers[s], states = int32(len(states)), append(states, s)
		}
		return numbers[s]
	}

	g.after = make([]int32, g.Edges())
	for e := range Edge(g.Edges()) {
		remember, _ := r.follow("", e)
		g.after[e] = vertex(state{junction: g.head(e), trail: remember})
	}
	g.exits.starts = []int32{0}
	for v := 0; v < len(states); v++ { // which grows
		s := states[v]
		leaving := r.leaving.at(s.junction)
		public := g.anyPublic(leaving)
		for _, e := range leaving {
			local := g.segment(e).local
			if remember, ok := r.follow(s.trail, e); ok && (local || !s.arriving) {
				g.exits.items = append(g.exits.items, e)
				g.heads = append(g.heads, vertex(state{g.head(e), remember, local && (public || s.arriving)}))
			}
		}
		g.exits.starts = append(g.exits.starts, int32(len(g.heads)))
	}
	g.vertices = group(r.junctions, func(add func(int32, int32)) {
		for v, s := range states {
			add(s.junction, int32(v))
		}
	})
}

func (g *Graph) anyPublic(edges []Edge) bool {
	return slices.ContainsFunc(edges, func(e Edge) bool { return !g.segment(e).local })
}
