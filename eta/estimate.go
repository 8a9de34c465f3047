package eta

import (
	"math"
	"time"

	"tiffin/internal/wire"
)

// Travel is the time that a ride takes on empty roads.
type Travel func(from, to wire.Place) time.Duration

// Estimate returns when each of one rider's orders, or one order without a rider, will be delivered. The rider's
// position has a ts of 0 if there is none.
func (m Model) Estimate(jobs []Job, position wire.Fix, nowMillis int64, travel Travel) []int64 {
	orders, all, index := make([]wire.Order, len(jobs)), make([]parts, len(jobs)), map[string]int{}
	for i, j := range jobs {
		orders[i], all[i], index[j.ID] = j.Order, j.parts(), i
	}
	etas, now := make([]int64, len(jobs)), seconds(nowMillis)
	clock, here := now, position.Place
	for n, s := range wire.Stops(orders) {
		j, p, to := jobs[index[s.Order]], all[index[s.Order]], s.Place
		pace := math.Exp(m.predict(p.pace))
		switch located := j.Shows(position); {
		case n == 0 && j.Near == s.Type && (!located || position.MetresTo(to) < leftAt):
			clock = seconds(j.NearAt)
		case n == 0 && located:
			ride := travel(here, to).Seconds() * pace
			clock += ride - min(max(now-seconds(position.TS), 0), ride/2) // a silent rider has probably ridden on
		case n == 0 && s.Type == wire.AtPickup:
			clock = max(m.ready(j, p, now)+max(m.predict(p.find), 0), now+shortestApproach)
		case n == 0: // on the way, and nobody knows where
			clock = min(max(seconds(j.ETA)-m.predict(p.handover), now), now+j.Basis.Ride*pace)
		case here == j.Pickup && to == j.Dropoff:
			clock += j.Basis.Ride * pace
		case here != to:
			clock += travel(here, to).Seconds() * pace
		}
		if s.Type == wire.AtDropoff {
			clock = overdue(clock+m.predict(p.handover), now, 40)
			if j.Rescue != "" && j.Near == "" { // a true figure would tell how far off its first customer lives
				due := overdue(seconds(j.PromisedAt)-rescueMargin, now, 40)
				etas[index[s.Order]], clock = millis(due), max(clock, due)
			} else {
				etas[index[s.Order]] = millis(clock)
			}
		} else {
			counter := max(m.predict(p.counter), 0)
			if n > 0 && here == to { // one wait for a whole bag
				clock -= counter
			}
			clock = overdue(max(clock, m.ready(j, p, now))+counter, now, 30)
		}
		here = to
	}
	return etas
}

// rescueMargin is the seconds before its promise at which rescued food is expected.
const rescueMargin = 240

// shortestApproach is the seconds that a rider who is yet to be found, or to be heard from, needs at the least.
const shortestApproach = 240

// planned is when the food was expected to be ready, before anything had happened.
func (m Model) planned(j Job, p parts) float64 {
	switch {
	case j.cooked():
		return seconds(j.PlacedAt)
	case j.stated() != 0:
		return seconds(j.ReadyAt) + m.predict(p.cook)
	case j.ReadyAt != 0:
		return seconds(j.ReadyAt)
	case j.Basis.Imported:
		return seconds(j.PlacedAt) + m.predict(p.cook)
	}
	return seconds(j.PlacedAt) + m.predict(p.accept) + m.predict(p.cook)
}

// ready is when the food is now expected to be ready. For food that is, any time up to now would do.
func (m Model) ready(j Job, p parts, now float64) float64 {
	switch {
	case j.State == wire.Ready || j.cooked():
		return min(m.planned(j, p), now)
	case j.State == wire.Placed || j.State == wire.Paid:
		return max(m.planned(j, p), now+m.predict(p.cook))
	}
	return overdue(m.planned(j, p), now, 90)
}

// overdue is when to expect something that was due at one time and has not happened yet: the mean of what is left of a
// logistic distribution. Long before, that is when it is due; long after, scale seconds from now.
func overdue(due, now, scale float64) float64 {
	z := (due - now) / scale
	if math.Abs(z) > 20 {
		return max(due, now+scale)
	}
	return now + scale*math.Log1p(math.Exp(z))*(1+math.Exp(-z))
}

// Promise gives a new order, the last of its rider's jobs, its first estimate and its promise.
func (m Model) Promise(jobs []Job, position wire.Fix, travel Travel) Job {
	j := jobs[len(jobs)-1]
	j.ETA = m.Estimate(jobs, position, j.PlacedAt, travel)[len(jobs)-1]
	j.Basis.ETA = j.ETA
	j.PromisedAt = j.ETA + millis(max(m.predict(j.parts().margin), 0)*j.uncertain())
	return j
}

// steady reports whether the estimate that is shown may stay: a customer should not see it flicker.
func steady(shown, estimate, now int64) bool {
	allowed := max(30_000, min(estimate-now, 3_600_000)/16)
	return shown > now && max(shown-estimate, estimate-shown) < allowed
}
