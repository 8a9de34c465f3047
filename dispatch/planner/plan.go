package planner

import (
	"fmt"
	"slices"
	"time"
)

// Plan gives each order, in turn, to the rider who can pick it up soonest.
func Plan(s Snapshot, travel Travel, p Params) Result {
	var result Result
	from := make([]Point, len(s.Riders))
	for i, r := range s.Riders {
		from[i] = r.At
	}
	taken := make([]bool, len(s.Riders))
	for _, o := range s.Orders {
		best, possible := -1, false
		var trip Trip
		for i, ride := range travel.Table(from, []Point{o.Pickup}) {
			r, approach := s.Riders[i], ride+p.PickupService/2
			pickup := later(later(s.Now, r.Free).Add(approach), o.Ready)
			if slices.Contains(s.Refused, Pair{o.ID, r.ID}) || !r.ShiftEnd.IsZero() && pickup.After(r.ShiftEnd) {
				continue
			}
			possible = true
			if !taken[i] && len(r.Holds) == 0 && (best < 0 || pickup.Before(trip.Pickup)) {
				best, trip = i, Trip{Rider: r.ID, SetOff: pickup.Add(-approach), Pickup: pickup}
			}
		}
		if !possible {
			result.Stranded = append(result.Stranded, o.ID)
		}
		if best >= 0 {
			ride := travel.Table([]Point{o.Pickup}, []Point{o.Dropoff})[0]
			trip.Stops = []Stop{{Order: o.ID, Dropoff: trip.Pickup.Add(ride + (p.PickupService+p.DropoffService)/2)}}
			trip.Due = !trip.SetOff.After(s.Now.Add(p.Lead))
			taken[best], result.Trips = true, append(result.Trips, trip)
		}
	}
	result.explain = func(t Trip) Explanation {
		wait := t.Pickup.Sub(s.Now).Minutes()
		return Explanation{
			Why:        fmt.Sprintf("%s can pick up soonest.", t.Rider),
			Candidates: []Candidate{{Rider: t.Rider, Score: wait, Parts: []Part{{"wait", wait}}, Chosen: true}},
		}
	}
	return result
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
