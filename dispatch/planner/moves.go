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
		if at, from := r.finish(d); from < postHorizon && d.end > from+postShift {
			spares, idle = append(spares, spare{d, at, from}), idle || from == 0
		}
	}
	var sites []site
	for _, n := range r.demand.sites {
		sites = append(sites, *n.item)
	}
	if postWindow == 0 {
		return nil
	}
	posts := cut(sites, min(int(float64(len(spares))*postShare+0.5), int(r.demand.rate*postWindow)))
	if drift > 0 && len(sites) > 3 {
		for _, d := range r.riders {
			if len(d.route) == 0 || d.base != nil || d.free > 0 {
				continue
			}
			b := d.route[0]
			slack := b.ready - r.pickupHalf
			if slack-d.approach(b.counter) <= r.lead {
				continue
			}
			var best *site
			bestV := r.wayBack(d.At)/backWeight + driftOwn*d.At.distance(b.counter.at)*r.pace - drift
			for _, h := range r.demand.sites.nearest(b.counter.at, int(driftSites)) {
				s := h.item
				if (d.At.distance(s.at)+h.rank)*r.pace+1 > slack || driftAway > 0 && h.rank == 0 {
					continue
				}
				if v := r.wayBack(s.at)/backWeight + driftOwn*h.rank*r.pace + driftCost*d.At.distance(s.at)*r.pace; v < bestV {
					best, bestV = s, v
				}
			}
			if best != nil {
				moves = append(moves, Move{d.ID, r.hop(d.At, best.at)})
			}
		}
	}
	if !idle {
		return moves
	}
	near, rows := newTree(spares, func(s spare) Point { return s.at }), make([][]edge, len(posts))
	for i, post := range posts {
		for _, h := range near.best(post, int(postRiders), func(s spare, metres float64) float64 { return metres + postBusy*s.from/r.pace }) {
			minutes := h.rank * r.pace
			rows[i] = append(rows[i], edge{h.item.index, minutes * minutes})
		}
		rows[i] = append(rows[i], edge{len(r.riders) + i, longestMove * longestMove})
	}
	for i, column := range assign(rows, len(r.riders)+len(rows)) {
		if column >= len(r.riders) {
			continue
		}
		if d := r.riders[column]; len(d.route) == 0 && d.free == 0 && d.At.distance(posts[i])*r.pace > shortestMove {
			moves = append(moves, Move{d.ID, r.hop(d.At, posts[i])})
		}
	}
	return moves
}

// hop is the first stage of a move: a site on the way, from which the rider can be sent on or elsewhere.
func (r *round) hop(from, to Point) Point {
	whole := from.distance(to)
	share := hopLength / r.pace / whole
	if share >= 1 {
		return to
	}
	aim := Point{from.X + (to.X-from.X)*share, from.Y + (to.Y-from.Y)*share}
	for _, h := range r.demand.sites.best(aim, 1, func(s *site, metres float64) float64 {
		if left := s.at.distance(to); (whole-left)*r.pace < 1 || (from.distance(s.at)+left-whole)*r.pace > hopDetour {
			return never
		}
		return metres
	}) {
		return h.item.at
	}
	return to
}

// finish is where and when a rider's route ends.
func (r *round) finish(d *rider) (Point, float64) {
	at, clock := d.At, d.free
	for _, b := range d.route {
		at, clock = b.last().Dropoff, max(clock+at.distance(b.counter.at)*r.pace+r.pickupHalf, b.ready)+b.span
	}
	return at, clock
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
		middle := slices.MinFunc(sites, func(a, b site) int { return cmp.Compare(a.at.distance(centre), b.at.distance(centre)) })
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
