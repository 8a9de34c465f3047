package planner

import "math"

// demand is where and how often orders are expected, judged by those placed lately.
type demand struct {
	sites tree[*site]
	rate  float64 // orders a minute, of late
}

// A site is a pickup that has had orders.
type site struct {
	at     Point
	weight float64 // its orders, the older counting for less
}

// forecast sets the demand, and from it what riders' time and whereabouts are worth.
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

	working := 0.0
	for _, d := range r.riders {
		working += max(0, min(d.end, 2*cooking)-d.free*0) / (2 * cooking)
	}
	load := r.demand.rate * typicalTrip / max(1, working)
	r.price = min(priceAtFullLoad*math.Pow(load, pricePower), highestPrice)
	for _, c := range r.counters {
		for _, j := range c.jobs {
			j.back = r.wayBack(j.Dropoff)
		}
	}
	for _, d := range r.riders {
		if len(d.rides) > 0 || d.base != nil {
			d.back = r.wayBack(d.At)
		}
	}
}

// wayBack is the likely ride from a place to the next pickup.
func (r *round) wayBack(from Point) float64 {
	var metres, weight float64
	for _, h := range r.demand.sites.nearest(from, int(backSites)) {
		metres, weight = metres+h.rank*h.item.weight, weight+h.item.weight
	}
	if weight == 0 {
		return 0
	}
	return backWeight * r.pace * metres / weight
}
