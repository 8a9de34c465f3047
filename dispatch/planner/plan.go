package planner

import (
	"cmp"
	"slices"
)

// Plan plans a whole region at once. It seeks the routes with the lowest total score, and returns each rider's next trip.
func Plan(s Snapshot, travel Travel, p Params) Result {
	r := newRound(s, travel, p)
	r.measureDeliveries()
	r.shortlist()
	r.measureApproaches()
	r.forecast(s.Demand)
	r.search()

	result := Result{Moves: r.moves(), explain: r.explainer()}
	for _, d := range r.riders {
		if len(d.route) > 0 && !d.route[0].settled {
			result.Trips = append(result.Trips, r.trip(d))
		}
	}
	slices.SortFunc(result.Trips, func(a, b Trip) int { return cmp.Compare(a.Rider, b.Rider) })
	for _, j := range r.queue {
		if j.rider == nil && !slices.ContainsFunc(r.candidates(j), func(d *rider) bool {
			route, _ := r.with(d, d.base, j, never)
			return route != nil
		}) {
			result.Stranded = append(result.Stranded, j.ID)
		}
	}
	return result
}

// trip is the first of a rider's route.
func (r *round) trip(d *rider) Trip {
	b := d.route[0]
	approach := d.approach(b.counter) + r.pickupHalf
	setOff := max(d.free, b.ready-approach)
	trip := Trip{Rider: d.ID, SetOff: r.time(setOff), Pickup: r.time(setOff + approach), Due: setOff <= r.lead}
	if d.base != nil { // the rider must hear of more orders before leaving with those held
		trip.Due = max(d.free, d.base[0].ready-approach) <= r.lead
	}
	clock := setOff + approach + r.pickupHalf
	var previous *job
	for _, j := range b.jobs {
		clock += b.counter.leg(previous, j) + r.dropoffHalf
		trip.Stops = append(trip.Stops, Stop{Order: j.ID, Dropoff: r.time(clock), Held: j.held})
		clock, previous = clock+r.dropoffHalf, j
	}
	return trip
}
