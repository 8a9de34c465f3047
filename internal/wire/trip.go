package wire

import (
	"cmp"
	"slices"
)

// A Stop is one thing that a rider has to do, and where.
type Stop struct {
	Type  End    `json:"type" enum:"pickup,dropoff"`
	Order string `json:"order"`
	Place
}

// Stops lists, in sequence, what is left to do for the open orders that one rider has: a bag at a time, starting with
// food that has been picked up. Orders that were assigned by hand share a bag if they wait at the same place.
func Stops(carried []Order) []Stop {
	carried = slices.SortedFunc(slices.Values(carried), func(a, b Order) int {
		return cmp.Or(cmp.Compare(a.toFetch(), b.toFetch()), cmp.Compare(a.turn(), b.turn()), cmp.Compare(a.ID, b.ID))
	})
	type bagKey struct {
		trip    string
		pickup  Place
		toFetch int
		slot    int64
	}
	var keys []bagKey
	bags := map[bagKey][]Order{}
	for _, o := range carried {
		key := bagKey{trip: o.Trip}
		if o.Trip == "" {
			key = bagKey{"", o.Pickup, o.toFetch(), 0}
			if o.turn() > o.AssignedAt {
				key.slot = o.ReadyAt / soon
			}
		}
		if bags[key] == nil {
			keys = append(keys, key)
		}
		bags[key] = append(bags[key], o)
	}
	stops := []Stop{}
	for _, key := range keys {
		bag := bags[key]
		slices.SortStableFunc(bag, func(a, b Order) int { return cmp.Compare(a.Stop, b.Stop) })
		for _, o := range bag {
			if o.State != PickedUp {
				stops = append(stops, Stop{AtPickup, o.ID, o.Pickup})
			}
		}
		for _, o := range bag {
			stops = append(stops, Stop{AtDropoff, o.ID, o.Dropoff})
		}
	}
	return stops
}

// soon is half an hour. Food that is due later than that after its assignment was booked ahead, and holds up nothing.
const soon = 30 * 60 * 1000

// turn places an order among its rider's others.
func (o Order) turn() int64 {
	if o.State == Accepted {
		return max(o.AssignedAt, o.ReadyAt-soon)
	}
	return o.AssignedAt
}

func (o Order) toFetch() int {
	if o.State == PickedUp {
		return 0
	}
	return 1
}
