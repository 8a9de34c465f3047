package planner

import (
	"cmp"
	"math"
	"slices"
	"time"
)

var never = math.Inf(1)

// A round is a snapshot as the search works on it. Its times are minutes from now.
type round struct {
	now                     time.Time
	travel                  Travel
	pickupHalf, dropoffHalf float64
	maxDelay, lead          float64
	pace                    float64 // minutes a metre as the crow flies, for legs that are not worth a table
	open                    []*job  // the longest ready first
	riders                  []*rider
	counters                []*counter
	demand                  demand
	price                   float64 // of a minute of a rider's time, in minutes of customers' waiting
	stamp                   int
	spareRoute              []*bag
	spareRiders             []*rider
	spareBag                bag
}

// A job is an order.
type job struct {
	*Order
	counter  *counter
	slot     int     // in counter.jobs
	ready    float64 // may be in the past
	back     float64 // the ride from its door to where orders come from
	held     bool
	refusers []*rider
	after    []*job // orders whose riders will end up near its pickup
	alone    *bag
	rider    *rider // in the plan so far
}

// A counter is a pickup and the orders there that may share bags.
type counter struct {
	at     Point
	jobs   []*job
	legs   []time.Duration // from the pickup, then from each door, to each door
	riders []*rider        // worth considering
	tile   int             // the table that holds the rides to it
	column int
}

type rider struct {
	*Rider
	index     int
	free, end float64
	back      float64 // as a job's
	capacity  int
	habit     float64 // what idleness and reluctance add to the score of any new work
	rides     []rides
	base      []*bag // the bag of held orders, if there is one
	route     []*bag // in the plan so far; it starts with the held orders, perhaps among others
	cost      float64
	stamp     int
}

func newRound(s Snapshot, travel Travel, p Params) *round {
	r := &round{
		now: s.Now, travel: travel, pickupHalf: p.PickupService.Minutes() / 2, dropoffHalf: p.DropoffService.Minutes() / 2,
		maxDelay: p.MaxDelay.Minutes(), lead: p.Lead.Minutes(),
	}
	type place struct {
		restaurant string
		at         Point
	}
	counters := make(map[place]*counter, len(s.Orders))
	// seat puts orders at one counter. A very busy pickup has several, as a table of legs grows with the square.
	seat := func(jobs ...*job) {
		key := place{jobs[0].Restaurant, jobs[0].Pickup}
		c := counters[key]
		if c == nil || len(c.jobs) >= counterSize {
			c = &counter{at: key.at}
			counters[key], r.counters = c, append(r.counters, c)
		}
		for _, j := range jobs {
			j.counter, j.slot, c.jobs = c, len(c.jobs), append(c.jobs, j)
		}
	}
	riders := make([]rider, len(s.Riders))
	for i := range s.Riders {
		d, given := &riders[i], &s.Riders[i]
		*d = rider{
			Rider: given, index: i, free: max(0, r.minutes(given.Free, 0)), end: r.minutes(given.ShiftEnd, never),
			capacity: max(1, cmp.Or(given.Capacity, p.Capacity)),
		}
		d.habit = d.reluctance() + r.idleness(d)
		if r.riders = append(r.riders, d); len(d.Holds) > 0 {
			held := &bag{}
			for k := range d.Holds {
				j := r.newJob(&d.Holds[k])
				j.held, j.rider, held.jobs = true, d, append(held.jobs, j)
			}
			seat(held.jobs...)
			d.base = []*bag{held}
		}
	}
	for i := range s.Orders {
		r.open = append(r.open, r.newJob(&s.Orders[i]))
	}
	slices.SortFunc(r.open, func(a, b *job) int { return cmp.Or(cmp.Compare(a.ready, b.ready), cmp.Compare(a.ID, b.ID)) })
	for _, j := range r.open {
		seat(j)
	}
	r.noteRefusals(s.Refused)
	return r
}

func (r *round) newJob(o *Order) *job {
	placed := min(0, r.minutes(o.Placed, 0))
	return &job{Order: o, ready: max(placed, r.minutes(o.Ready, placed))}
}

func (r *round) noteRefusals(pairs []Pair) {
	if len(pairs) == 0 {
		return
	}
	riders, refusers := map[string]*rider{}, map[string][]*rider{}
	for _, d := range r.riders {
		riders[d.ID] = d
	}
	for _, p := range pairs {
		refusers[p.Order] = append(refusers[p.Order], riders[p.Rider])
	}
	for _, j := range r.open {
		j.refusers = refusers[j.ID]
	}
}

func (r *round) minutes(t time.Time, ifZero float64) float64 {
	if t.IsZero() {
		return ifZero
	}
	return t.Sub(r.now).Minutes()
}

func (r *round) time(minutes float64) time.Time {
	return r.now.Add(time.Duration(math.Round(minutes * float64(time.Minute))))
}
