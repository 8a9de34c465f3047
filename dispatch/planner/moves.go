package planner

import (
	"cmp"
	"slices"
)

// moves spreads the riders who have nothing to do over the places that orders come from. Demand is cut into posts of equal
// weight, as many as orders are expected soon. Riders, with those who will be free by then, are matched to the posts.
func (r *round) moves() (moves []Move) {
	type spare struct {
		*rider
		at   Point
		from float64
	}
	var spares []spare
	idle := false
	for _, d := range r.riders {
		if at, from := r.finish(d, d.route); from < postHorizon && d.end > from+postShift {
			spares, idle = append(spares, spare{d, at, from}), idle || from == 0
		}
	}
	if !idle {
		return nil
	}
	var sites []site
	for _, n := range r.demand.sites {
		sites = append(sites, *n.item)
	}
	posts := cut(sites, min(len(spares), int(r.demand.rate*postWindow)))
	near, rows := newTree(spares, func(s spare) Point { return s.at }), make([][]edge, len(posts))
	soonest := func(s spare, metres float64) float64 { return metres + s.from/r.pace }
	for i, post := range posts {
		for _, h := range near.best(post, postRiders, longestMove/r.pace, soonest) {
			minutes := h.rank * r.pace
			rows[i] = append(rows[i], edge{h.item.index, minutes * minutes})
		}
		rows[i] = append(rows[i], edge{len(r.riders) + i, longestMove * longestMove})
	}
	for i, column := range assign(rows, len(r.riders)+len(rows)) {
		if column >= len(r.riders) {
			continue
		}
		if d := r.riders[column]; len(d.route) == 0 && d.free == 0 && d.At.Distance(posts[i])*r.pace > shortestMove {
			moves = append(moves, Move{d.ID, posts[i], r.hop(d.At, posts[i])})
		}
	}
	return moves
}

// hop is the first stage of a move: a site on the way, from which the rider can be sent on or elsewhere.
func (r *round) hop(from, to Point) Point {
	whole := from.Distance(to)
	share := hopLength / r.pace / whole
	if share >= 1 {
		return to
	}
	aim := Point{from.X + (to.X-from.X)*share, from.Y + (to.Y-from.Y)*share}
	for _, h := range r.demand.sites.best(aim, 1, whole, func(s *site, metres float64) float64 {
		if left := s.at.Distance(to); (whole-left)*r.pace < 1 || (from.Distance(s.at)+left-whole)*r.pace > hopDetour {
			return never
		}
		return metres
	}) {
		return h.item.at
	}
	return to
}

// cut divides sites into n compact parts of equal weight, and returns the site nearest to the centre of each.
func cut(sites []site, n int) []Point {
	if n == 0 || len(sites) == 0 {
		return nil
	}
	var weight float64
	var centre, spread Point
	for _, s := range sites {
		weight, centre = weight+s.weight, Point{centre.X + s.weight*s.at.X, centre.Y + s.weight*s.at.Y}
	}
	centre = Point{centre.X / weight, centre.Y / weight}
	if n == 1 || len(sites) == 1 {
		middle := slices.MinFunc(sites, func(a, b site) int { return cmp.Compare(a.at.Distance(centre), b.at.Distance(centre)) })
		return slices.Repeat([]Point{middle.at}, n)
	}
	for _, s := range sites {
		dx, dy := s.at.X-centre.X, s.at.Y-centre.Y
		spread = Point{spread.X + s.weight*dx*dx, spread.Y + s.weight*dy*dy}
	}
	slices.SortFunc(sites, func(a, b site) int {
		if spread.X > spread.Y {
			return cmp.Compare(a.at.X, b.at.X)
		}
		return cmp.Compare(a.at.Y, b.at.Y)
	})
	i, left := 0, weight*float64(n/2)/float64(n)
	for ; i < len(sites)-1 && left > sites[i].weight; i++ {
		left -= sites[i].weight
	}
	first := append(slices.Clone(sites[:i]), site{sites[i].at, left}) // the site on the line is shared
	sites[i].weight = max(0, sites[i].weight-left)
	return append(cut(first, n/2), cut(sites[i:], n-n/2)...)
}
