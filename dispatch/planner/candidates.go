package planner

import "slices"

// shortlist picks the riders worth considering for each counter, and measures their rides to it.
func (r *round) shortlist() {
	riders := newTree(r.riders, func(d *rider) Point { at, _ := r.nextFree(d); return at })
	doors := newTree(r.open, func(j *job) Point { return j.Dropoff })
	free := make([]float64, len(r.riders))
	for i, d := range r.riders {
		_, free[i] = r.nextFree(d)
	}
	// Each order claims a rider that no other has, so that a crowd of orders does not shortlist the same few.
	claimed, unclaimed := make([]bool, len(r.riders)), len(r.riders)
	for _, j := range r.open {
		late := func(free, metres float64) float64 { return max(0, free+metres*r.pace+r.pickupHalf-max(0, j.ready)) }
		rank := func(d *rider, metres float64) float64 {
			if !j.mayGoTo(d) || free[d.index]+metres*r.pace*optimism+r.pickupHalf > d.end {
				return never
			}
			return metres + lateRank*late(free[d.index], metres)/r.pace
		}
		spare := 0
		for _, h := range riders.best(j.Pickup, int(shortlistSize), rank) {
			d := h.item
			if j.counter.consider(d); claimed[d.index] {
				continue
			}
			if spare++; spare == 1 {
				claimed[d.index], unclaimed = true, unclaimed-1
			} else if spare == int(enoughSpare) {
				break
			}
		}
		if spare == 0 && unclaimed > 0 {
			for _, h := range riders.best(j.Pickup, 1, func(d *rider, metres float64) float64 {
				if claimed[d.index] {
					return never
				}
				return rank(d, metres)
			}) {
				j.counter.consider(h.item)
				claimed[h.item.index], unclaimed = true, unclaimed-1
			}
		}
		if spare < int(enoughSpare) {
			for _, h := range doors.best(j.Pickup, int(followed), func(o *job, metres float64) float64 {
				return metres + lateRank*late(max(0, o.ready)+o.alone.span, metres)/r.pace
			}) {
				j.after = append(j.after, h.item)
			}
		}
	}
	r.measureApproaches(r.counters)
}

// nextFree is where a rider can first start on another trip, and roughly when.
func (r *round) nextFree(d *rider) (Point, float64) {
	if d.base == nil {
		return d.At, d.free
	}
	b := d.base[0]
	return b.last().Dropoff, max(d.free+d.At.distance(b.counter.at)*r.pace+r.pickupHalf, b.ready) + b.span
}

func (j *job) mayGoTo(d *rider) bool { return j.ready <= d.end && !slices.Contains(j.refusers, d) }

func (c *counter) consider(d *rider) {
	if !slices.Contains(c.riders, d) {
		c.riders = append(c.riders, d)
	}
}

// candidates are the riders who may take an order: its counter's, and those whom the plan brings there or near.
// The slice is valid until the next call.
func (r *round) candidates(j *job) []*rider {
	r.stamp++
	riders := r.spareRiders[:0]
	add := func(d *rider) {
		if d != nil && d.stamp != r.stamp {
			d.stamp, riders = r.stamp, append(riders, d)
		}
	}
	for _, d := range j.counter.riders {
		add(d)
	}
	for _, o := range j.counter.jobs {
		add(o.rider)
	}
	for _, o := range j.after {
		add(o.rider)
	}
	r.spareRiders = riders
	return riders
}
