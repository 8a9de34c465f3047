package planner

import "slices"

// search gives every rider a route: the next trip and those that may follow it. Only the first is ever offered; the others
// tell whether an order does better to wait for a rider, to share a bag, or to call a rider from further off.
func (r *round) search() {
	for _, d := range r.riders {
		r.give(d, d.base)
	}
	r.matchOrders()
	for range passes {
		if r.relocate()+r.matchTails(0)+r.matchTails(1) <= worthAPass*float64(len(r.open)) {
			break
		}
	}
	r.rebuild()
	r.matchTails(0)
}

// matchOrders starts the plan with the best matching of single orders to riders.
func (r *round) matchOrders() {
	rows := make([][]edge, len(r.open))
	for i, j := range r.open {
		for _, d := range j.counter.riders {
			if cost := r.cost(d, r.join(d.route, j.alone)) - d.cost; cost < never {
				rows[i] = append(rows[i], edge{d.index, cost})
			}
		}
		late := max(0, -j.ready) + unmatchedWait
		rows[i] = append(rows[i], edge{len(r.riders) + i, late + late*late/(2*patience) + r.demand.worth(max(0, j.ready)+j.alone.span)})
	}
	for i, column := range assign(rows, len(r.riders)+len(rows)) {
		if column < len(r.riders) {
			d := r.riders[column]
			r.give(d, r.join(d.route, r.open[i].alone))
		}
	}
}

// matchTails cuts every route after some trips, and finds the best matching of what was cut off to what is left.
// It returns the gain.
func (r *round) matchTails(depth int) (gain float64) {
	head := func(d *rider) []*bag { return d.route[:min(len(d.route), max(len(d.base), depth))] }
	var owners []*rider
	var tails [][]*bag
	headCost := make([]float64, len(r.riders))
	for i, d := range r.riders {
		if headCost[i] = d.cost; len(d.route) > len(head(d)) {
			owners, tails, headCost[i] = append(owners, d), append(tails, d.route[len(head(d)):]), r.cost(d, head(d))
		}
	}
	rows := make([][]edge, len(tails))
	for i, tail := range tails {
		for _, d := range r.candidates(tail[0].jobs[0]) {
			if len(head(d))+len(tail) > longestRoute {
				continue
			}
			if cost := r.cost(d, r.join(head(d), tail...)) - headCost[d.index]; cost < never {
				rows[i] = append(rows[i], edge{d.index, cost})
			}
		}
	}
	columns := assign(rows, len(r.riders)) // each tail has one, as it can stay where it is
	for i, d := range owners {
		if columns[i] != d.index {
			gain += r.give(d, head(d))
		}
	}
	for i, column := range columns {
		if d := r.riders[column]; d != owners[i] {
			gain += r.give(d, r.join(head(d), tails[i]...))
		}
	}
	return gain
}

// relocate puts each order in turn where it now costs least, and returns the gain.
func (r *round) relocate() (gain float64) {
	for _, j := range r.queue {
		if j.rider == nil && r.insert(j, never) < never {
			gain = never
		}
	}
	for _, j := range r.open {
		d := j.rider
		if d == nil {
			continue
		}
		route, rest := d.route, r.without(d.route, j)
		if r.cost(d, rest) == never {
			continue
		}
		saved := r.give(d, rest)
		if cost := r.insert(j, saved-negligible); cost < never {
			gain += saved - cost
		} else {
			r.give(d, route)
		}
	}
	return gain
}

// insert adds an order to the route where that costs least, if it is under a limit, and returns the cost.
func (r *round) insert(j *job, limit float64) float64 {
	var best *rider
	var bestRoute []*bag
	for _, d := range r.candidates(j) {
		if route, cost := r.with(d, d.route, j, d.cost+limit); route != nil {
			best, bestRoute, limit = d, route, cost-d.cost
		}
	}
	if best == nil {
		return never
	}
	r.give(best, bestRoute)
	return limit
}

// with returns the cheapest route that adds an order to this one, alone or in a bag, and its cost; or nil if none costs
// less than the limit.
func (r *round) with(d *rider, route []*bag, j *job, limit float64) (best []*bag, cost float64) {
	for i := len(d.base); i <= len(route) && len(route) < longestRoute; i++ {
		r.spareRoute = append(r.join(route[:i], j.alone), route[i:]...)
		if cost := r.cost(d, r.spareRoute); cost < limit {
			best, limit = append(best[:0], r.spareRoute...), cost
		}
	}
	for i, b := range route {
		if b.counter != j.counter || len(b.jobs) >= d.capacity {
			continue
		}
		trial := r.join(route)
		for stop := range len(b.jobs) + 1 {
			r.spareBag.jobs = slices.Insert(append(r.spareBag.jobs[:0], b.jobs...), stop, j)
			trial[i] = r.pack(&r.spareBag)
			if cost := r.cost(d, trial); cost < limit {
				best, limit = append(best[:0], route...), cost
				best[i] = r.pack(&bag{jobs: slices.Clone(r.spareBag.jobs)})
			}
		}
	}
	return best, limit
}

func (r *round) without(route []*bag, j *job) []*bag {
	rest := make([]*bag, 0, len(route))
	for _, b := range route {
		if i := slices.Index(b.jobs, j); i < 0 {
			rest = append(rest, b)
		} else if len(b.jobs) == 2 {
			rest = append(rest, b.jobs[1-i].alone)
		} else if len(b.jobs) > 2 {
			rest = append(rest, r.pack(&bag{jobs: slices.Concat(b.jobs[:i], b.jobs[i+1:])}))
		}
	}
	return rest
}

// join returns a route that is valid until the next call.
func (r *round) join(head []*bag, tail ...*bag) []*bag {
	r.spareRoute = append(append(r.spareRoute[:0], head...), tail...)
	return r.spareRoute
}

// give replaces a rider's route, and returns the gain.
func (r *round) give(d *rider, route []*bag) float64 {
	before := d.cost
	r.undo = append(r.undo, change{d, d.route})
	d.route, d.cost = slices.Clone(route), r.cost(d, route)
	for _, b := range route {
		for _, j := range b.jobs {
			j.rider = d
		}
	}
	return before - d.cost
}
