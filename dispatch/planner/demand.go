package planner

import "math"

// demand is where and how often orders are expected, judged by those placed lately.
type demand struct {
	sites  tree[*site]
	rate   float64                   // orders a minute
	worths [priceHorizon + 1]float64 // see worth; a minute apart
}

// A site is a pickup that has had orders.
type site struct {
	at     Point
	weight float64 // its orders, the older counting for less
}

// forecast sets the demand. A rider's minute is priced by the load: the work that is coming or overdue, against the riders
// who will still be on shift then.
func (r *round) forecast(past []Demand) {
	var sites []*site
	known := map[Point]*site{}
	for _, o := range past {
		s, age := known[o.Pickup], max(0, -r.minutes(o.Placed, 0))
		if s == nil {
			s = &site{at: o.Pickup}
			known[o.Pickup], sites = s, append(sites, s)
		}
		s.weight += 1 / (1 + age/placeMemory)
		r.demand.rate += math.Exp(-age/rateMemory) / rateMemory
	}
	r.demand.sites = newTree(sites, func(s *site) Point { return s.at })

	rate := r.demand.rate
	for _, j := range r.open {
		if j.ready < 0 {
			rate += 1.0 / priceHorizon
		}
	}
	var leaving [priceHorizon + 1]int
	for _, d := range r.riders {
		leaving[int(max(0, min(d.end, priceHorizon)))]++
	}
	working := len(r.riders)
	for t := range priceHorizon {
		working -= leaving[t]
		price := min(priceAtFullLoad*rate*typicalTrip/float64(max(1, working)), highestPrice)
		// Food takes time to cook, so orders not yet placed have little use for the next few minutes.
		r.demand.worths[t+1] = r.demand.worths[t] + price*min(1, float64(t+1)/cooking)
	}
}

// worth is the waiting that a rider adds to orders not yet placed by being away until then.
func (d *demand) worth(until float64) float64 {
	t := int(max(0, min(until, priceHorizon-1)))
	return d.worths[t] + (until-float64(t))*(d.worths[t+1]-d.worths[t])
}
