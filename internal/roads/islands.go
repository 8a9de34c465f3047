package roads

import "slices"

// A mainland is the largest set of roads that all lead to each other, or any other with this many junctions.
const mainlandSize = 1000

// A use is what a segment is good for. A route starts only where it can get to a mainland, and ends only where it can
// come from one, so a place on an island or on a street that leads off the map uses the nearest road that works.
type use uint8

const (
	departing use = 1 << iota
	arriving
)

// markEnclaves makes local the public roads that only local ones lead to, such as those behind an estate's gate.
func (g *Graph) markEnclaves(junctions int32) {
	public := group(junctions, func(add func(int32, int32)) {
		for e := range Edge(g.Edges()) {
			if !g.segment(e).local {
				add(g.tail(e), g.head(e))
			}
		}
	})
	main := mainlands(public, public, func(int32) bool { return true })
	for i := range g.segments {
		s := &g.segments[i]
		s.local = s.local || !main[s.ends[0]]
	}
}

func (g *Graph) markUses() {
	forwards := lists[int32]{g.exits.starts, g.heads}
	backwards := group(forwards.keys(), func(add func(int32, int32)) {
		for v := range forwards.keys() {
			for _, head := range forwards.at(v) {
				add(head, v)
			}
		}
	})
	reached, reaching := make([]bool, forwards.keys()), make([]bool, forwards.keys())
	for v, main := range mainlands(forwards, backwards, func(v int32) bool { return g.anyPublic(g.exits.at(v)) }) {
		if main {
			flood(forwards, int32(v), reached, nil)
			flood(backwards, int32(v), reaching, nil)
		}
	}
	for v := range forwards.keys() {
		for _, e := range g.exits.at(v) {
			if reached[v] {
				g.segment(e).uses |= arriving
			}
			if reaching[g.after[e]] {
				g.segment(e).uses |= departing
			}
		}
	}
}

// mainlands marks the vertices of the large strongly connected components, by Kosaraju's method. Their size is
// in vertices that count.
func mainlands(forwards, backwards lists[int32], counts func(v int32) bool) []bool {
	var order, largest []int32
	most := 0
	seen, main := make([]bool, forwards.keys()), make([]bool, forwards.keys())
	for v := range forwards.keys() {
		order = flood(forwards, v, seen, order)
	}
	clear(seen)
	mark := func(component []int32) {
		for _, v := range component {
			main[v] = true
		}
	}
	for _, v := range slices.Backward(order) {
		component, size := flood(backwards, v, seen, nil), 0
		for _, member := range component {
			if counts(member) {
				size++
			}
		}
		if size >= mainlandSize {
			mark(component)
		}
		if size > most || size == most && len(component) > len(largest) {
			largest, most = component, size
		}
	}
	mark(largest)
	return main
}

// flood appends to done the vertices not yet seen that start leads to, each after all that were found through it.
func flood(next lists[int32], start int32, seen []bool, done []int32) []int32 {
	if seen[start] {
		return done
	}
	seen[start] = true
	for stack := []int32{start}; len(stack) > 0; {
		v := stack[len(stack)-1]
		if i := slices.IndexFunc(next.at(v), func(w int32) bool { return !seen[w] }); i >= 0 {
			seen[next.at(v)[i]] = true
			stack = append(stack, next.at(v)[i])
		} else {
			stack, done = stack[:len(stack)-1], append(done, v)
		}
	}
	return done
}
