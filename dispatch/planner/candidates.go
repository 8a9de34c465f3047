package planner

import "slices"

// shortlist picks the riders worth considering for each counter. Where riders are plenty, a few are enough.
func (r *round) shortlist() {
	type prospect struct {
		*rider
		at      Point
		from    float64
		claimed bool // each order claims a rider of its own, so that a crowd of orders does not shortlist the same few
	}
	prospects := make([]prospect, len(r.riders))
	for i, d := range r.riders {
		at, from := r.finish(d, d.base)
		prospects[i] = prospect{rider: d, at: at, from: from}
	}
	riders, unclaimed := newTree(pointers(prospects), func(p *prospect) Point { return p.at }), len(prospects)
	doors := newTree(r.open, func(j *job) Point { return j.Dropoff })

	for _, j := range r.open {
		rank := func(from, metres float64) float64 { // the way there, and as much again for any lateness
			return metres + max(0, from+metres*r.pace+r.pickupHalf-max(0, j.ready))/r.pace
		}
		can := func(p *prospect, slowness float64) bool {
			return max(j.ready, p.from+p.at.Distance(j.Pickup)*r.pace*slowness+r.pickupHalf) <= p.end && !slices.Contains(j.refusers, p.rider)
		}
		sure, spare := 0, 0 // shortlisted riders who have time to spare in their shifts; those of them who were not claimed
		look := func(k int, limit float64, wanted func(*prospect) bool) {
			for _, h := range riders.best(j.Pickup, k, limit, func(p *prospect, metres float64) float64 {
				if !wanted(p) {
					return never
				}
				return rank(p.from, metres)
			}) {
				p := h.item
				if !slices.Contains(j.counter.riders, p.rider) {
					j.counter.riders = append(j.counter.riders, p.rider)
				}
				if !can(p, pessimism) {
					continue
				}
				if sure++; p.claimed {
					continue
				}
				if spare++; spare == 1 {
					p.claimed, unclaimed = true, unclaimed-1
				} else if spare == enoughSpare {
					return
				}
			}
		}
		look(shortlistSize, never, func(p *prospect) bool { return can(p, optimism) })
		if spare == 0 && unclaimed > 0 {
			look(1, farthestClaim/r.pace, func(p *prospect) bool { return !p.claimed && can(p, pessimism) })
		}
		if sure == 0 {
			look(1, never, func(p *prospect) bool { return can(p, pessimism) })
		}
		if spare < enoughSpare {
			for _, h := range doors.best(j.Pickup, followed, never, func(o *job, metres float64) float64 {
				return rank(max(0, o.ready)+o.alone.span, metres)
			}) {
				j.after = append(j.after, h.item)
			}
		}
	}
}

// finish is where a route leaves its rider, and roughly when.
func (r *round) finish(d *rider, route []*bag) (Point, float64) {
	at, clock := d.At, d.free
	for _, b := range route {
		at, clock = b.last().Dropoff, max(clock+at.Distance(b.counter.at)*r.pace+r.pickupHalf, b.ready)+b.span
	}
	return at, clock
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
