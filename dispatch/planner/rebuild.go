package planner

import (
	"math/rand/v2"
	"slices"
)

// A change is a route that a rider had.
type change struct {
	rider *rider
	route []*bag
}

// rebuild goes where the plan is worst: around an order that is late or left out, it takes a few routes apart and puts their
// orders back in another sequence. That finds the gains for which several orders must move at once.
func (r *round) rebuild() {
	random := rand.New(rand.NewPCG(1, 1)) // the same every round, so that Plan stays a pure function
	budget := effort
	for range rebuilds {
		for _, j := range r.open {
			budget++
			for try := 0; try < rescues && j.rider == nil && budget > 0; try++ {
				budget -= r.rebuildAround(j, random)
			}
			if budget > 0 && j.rider != nil && !r.servedWell(j) {
				budget -= r.rebuildAround(j, random)
			}
		}
	}
}

// servedWell tells whether an order is its rider's next, alone in the bag, and about on time.
func (r *round) servedWell(j *job) bool {
	d := j.rider
	return d.route[0] == j.alone && d.free+d.approach(j.counter)+r.pickupHalf-max(0, j.ready) <= aboutOnTime
}

// rebuildAround keeps its result if that leaves fewer orders out, or as many at a lower cost. It returns how many it moved.
func (r *round) rebuildAround(j *job, random *rand.Rand) int {
	riders := slices.Clone(r.candidates(j))
	random.Shuffle(len(riders), func(a, b int) { riders[a], riders[b] = riders[b], riders[a] })
	riders = riders[:min(len(riders), ruined)]
	var jobs []*job
	gain, leftOut := 0.0, 0
	if j.rider == nil {
		jobs, leftOut = append(jobs, j), -1
	} else {
		riders = append(riders, j.rider)
	}
	r.undo = r.undo[:0]
	for _, d := range riders {
		for _, b := range d.route {
			for _, o := range b.jobs {
				if !o.held {
					o.rider, jobs = nil, append(jobs, o)
				}
			}
		}
		gain += r.give(d, d.base)
	}
	random.Shuffle(len(jobs), func(a, b int) { jobs[a], jobs[b] = jobs[b], jobs[a] })
	for _, o := range jobs {
		if cost := r.insert(o, never); cost < never {
			gain -= cost
		} else {
			leftOut++
		}
	}
	if leftOut > 0 || leftOut == 0 && gain < negligible {
		for _, o := range jobs {
			o.rider = nil
		}
		for _, u := range slices.Backward(r.undo) {
			u.rider.route = u.route
		}
		for _, u := range r.undo {
			r.give(u.rider, u.rider.route)
		}
	}
	return len(jobs)
}
