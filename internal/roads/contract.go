package roads

import (
	"context"
	"slices"
)

// A hierarchy is a contraction hierarchy (Geisberger and others, 2008). Its vertices are numbered by rank, and every
// quickest route can be found by going only up in rank from both of its ends.
type hierarchy struct {
	ranks   []int32    // by the graph's vertex
	arcs    lists[arc] // at 2r, those from r to higher ranks; at 2r+1, those to r from higher ranks
	origins []origin   // of arcs.items
}

type arc struct{ other, ms int32 }

// An origin is the two arcs that a shortcut stands for, or else -1 and an Edge.
type origin struct{ first, second int32 }

// A link is an arc between vertices that have no rank yet.
type link struct {
	arc
	origin
	edges int32 // how many it stands for
}

// How many vertices a search for a way round may settle. Giving up early only adds a needless shortcut.
const (
	patienceToGuess    = 30
	patienceToContract = 500
)

type contraction struct {
	hierarchy
	out, in [][]link
	levels  []int32
	witness frontier
	wanted  []bool
}

// contract ranks the vertices, least important first, and tells progress the share that it has done.
func contract(ctx context.Context, g *Graph, progress func(share float64)) (hierarchy, error) {
	n := g.exits.keys()
	c := &contraction{
		ranks: make([]int32, n), arcs: lists[arc]{starts: make([]int32, 1, 2*n+1)},
		out: make([][]link, n), in: make([][]link, n), levels: make([]int32, n), witness: newFrontier(int(n)), wanted: make([]bool, n),
	}
	for v := range n {
		for i := g.exits.starts[v]; i < g.exits.starts[v+1]; i++ {
			if e := g.exits.items[i]; g.heads[i] != v {
				c.join(v, link{arc{g.heads[i], g.segment(e).ms}, origin{-1, int32(e)}, 1})
			}
		}
	}
	var queue Heap
	for v := range n {
		queue.Push(c.importance(v), v)
	}
	for rank := int32(0); rank < n; {
		_, v := queue.Pop()
		if now := c.importance(v); now > queue.least() { // it has risen since it was queued
			queue.Push(now, v)
			continue
		}
		c.remove(v)
		c.ranks[v] = rank
		if rank++; rank%256 == 0 {
			if err := ctx.Err(); err != nil {
				return hierarchy{}, err
			}
			progress(float64(rank) / float64(n))
		}
	}
	for i := range c.arcs.items {
		c.arcs.items[i].other = c.ranks[c.arcs.items[i].other]
	}
	return c.hierarchy, nil
}

// join adds a link, unless there is one as quick between the same vertices.
func (c *contraction) join(from int32, l link) {
	put := func(links []link, l link) []link {
		i := slices.IndexFunc(links, func(old link) bool { return old.other == l.other })
		if i < 0 {
			return append(links, l)
		}
		if l.ms < links[i].ms {
			links[i] = l
		}
		return links
	}
	to := l.other
	c.out[from] = put(c.out[from], l)
	l.other = from
	c.in[to] = put(c.in[to], l)
}

// importance is low for a vertex that can go without making the graph denser or the hierarchy taller.
func (c *contraction) importance(v int32) int32 {
	var added, addedEdges, removedEdges int64
	c.shortcuts(v, patienceToGuess, func(i, o int) {
		added++
		addedEdges += int64(c.in[v][i].edges + c.out[v][o].edges)
	})
	for _, links := range [][]link{c.in[v], c.out[v]} {
		for _, l := range links {
			removedEdges += int64(l.edges)
		}
	}
	return int32(min(never-1, 1000*int64(c.levels[v])+4000*added/int64(1+len(c.in[v])+len(c.out[v]))+2000*addedEdges/(1+removedEdges)))
}

// shortcuts visits each pair of links into and out of v for which no way round v, as quick, is found.
func (c *contraction) shortcuts(v int32, patience int, visit func(in, out int)) {
	for i, in := range c.in[v] {
		c.goRound(v, in, patience)
		for o, out := range c.out[v] {
			if c.witness.costs[out.other] > in.ms+out.ms {
				visit(i, o)
			}
		}
	}
}

func (c *contraction) goRound(v int32, in link, patience int) {
	f, limit, left := &c.witness, int32(0), 0
	for _, out := range c.out[v] {
		if out.other != in.other {
			c.wanted[out.other], limit, left = true, max(limit, min(in.ms+out.ms, never-1)), left+1
		}
	}
	f.reset()
	f.reach(in.other, 0)
	for left > 0 && patience > 0 && len(f.Heap) > 0 {
		cost, u := f.Pop()
		if cost > f.costs[u] {
			continue
		}
		if patience--; c.wanted[u] {
			left--
		}
		for _, l := range c.out[u] {
			if next := cost + l.ms; next <= limit && next < f.costs[l.other] && l.other != v {
				f.reach(l.other, next)
			}
		}
	}
	for _, out := range c.out[v] {
		c.wanted[out.other] = false
	}
}

// remove moves v's links into the hierarchy, and puts shortcuts in their place.
func (c *contraction) remove(v int32) {
	outs := len(c.arcs.items)
	ins := outs + len(c.out[v])
	c.shortcuts(v, patienceToContract, func(i, o int) {
		in, out := c.in[v][i], c.out[v][o]
		c.join(in.other, link{arc{out.other, in.ms + out.ms}, origin{int32(ins + i), int32(outs + o)}, in.edges + out.edges})
	})
	for _, side := range [][2][][]link{{c.out, c.in}, {c.in, c.out}} {
		own, mirrored := side[0], side[1]
		for _, l := range own[v] {
			c.arcs.items, c.origins = append(c.arcs.items, l.arc), append(c.origins, l.origin)
			mirrored[l.other] = slices.DeleteFunc(mirrored[l.other], func(back link) bool { return back.other == v })
			c.levels[l.other] = max(c.levels[l.other], c.levels[v]+1)
		}
		c.arcs.starts, own[v] = append(c.arcs.starts, int32(len(c.arcs.items))), nil
	}
}
