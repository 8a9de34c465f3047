package planner

import (
	"slices"
	"time"
)

// Travel times cost by the place, so only legs that may be promised this round come from tables: a rider's way to the
// first pickup, and the way from there to the doors. The way to a later pickup is estimated from the pace of those.

// rides are a rider's times to the counters of one tile.
type rides struct {
	tile  int
	times []time.Duration
}

// measureDeliveries asks for one table a counter, sets the pace, and packs the bags that the search starts from.
func (r *round) measureDeliveries() {
	var paces []float64
	for _, c := range r.counters {
		places := append(make([]Point, 0, len(c.jobs)+1), c.at)
		for _, j := range c.jobs {
			places = append(places, j.Dropoff)
		}
		from := places
		if len(c.jobs) == 1 {
			from = places[:1]
		}
		c.legs = r.travel.Table(from, places[1:])
		for _, j := range c.jobs {
			if j.alone = r.pack(&bag{jobs: []*job{j}}); j.held {
				r.pack(j.rider.base[0])
			}
			if metres := c.at.Distance(j.Dropoff); metres >= shortestSample {
				paces = append(paces, c.leg(nil, j)/metres)
			}
		}
	}
	r.pace = usualPace
	if slices.Sort(paces); len(paces) > 0 {
		r.pace = min(max(paces[len(paces)/2], fastestPace), slowestPace)
	}
}

// leg is the ride from one door, or from the pickup if that is nil, to another.
func (c *counter) leg(from, to *job) float64 {
	row := 0
	if from != nil {
		row = from.slot + 1
	}
	return inMinutes(c.legs[row*len(c.jobs)+to.slot])
}

// measureApproaches asks for the rides to counters from their riders. Neighbouring counters have many riders in common,
// so they share a table.
func (r *round) measureApproaches() {
	for _, cell := range newTree(r.counters, func(c *counter) Point { return c.at }).cells(tileSize) {
		r.stamp++
		var riders []*rider
		var from, to []Point
		for column, n := range cell {
			c := n.item
			c.tile, c.column, to = r.stamp, column, append(to, c.at)
			add := func(d *rider) {
				if d.stamp != r.stamp {
					d.stamp, riders, from = r.stamp, append(riders, d), append(from, d.At)
				}
			}
			for _, d := range c.riders {
				if d.base == nil {
					add(d)
				}
			}
			for _, j := range c.jobs {
				if j.held {
					add(j.rider)
				}
			}
		}
		if len(from) > 0 {
			table := r.travel.Table(from, to)
			for i, d := range riders {
				d.rides = append(d.rides, rides{r.stamp, table[i*len(to):][:len(to)]})
			}
		}
	}
}

// approach is the rider's way to a counter, if it was measured.
func (d *rider) approach(c *counter) float64 {
	for _, row := range d.rides {
		if row.tile == c.tile {
			return inMinutes(row.times[c.column])
		}
	}
	return never
}

func inMinutes(d time.Duration) float64 { return float64(d) / float64(time.Minute) }
