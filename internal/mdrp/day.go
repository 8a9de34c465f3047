package mdrp

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"tiffin/dispatch/planner"
)

// notice is how many minutes before a shift the planner hears of it. Shifts are agreed ahead, unlike orders.
const notice = 30

// A day is an instance being played. The planner sees it only through snapshot.
type day struct {
	*Instance
	params      planner.Params
	now         int
	placed      []*Order // within the planner's memory
	open        []*Order
	couriers    []*courier
	restaurants map[planner.Point]Place // those that have had an order
	solution    Solution
}

type courier struct {
	Courier
	at        Place // or on the way there: a move, once begun, runs to its end
	free      int
	idleSince int
	bundle    Bundle // not picked up yet, so it can grow
}

// Play runs the planner once a minute, on the orders placed by then, and has the couriers do as it says.
func Play(ctx context.Context, in *Instance, params planner.Params) (*Solution, error) {
	// Solutions are in whole minutes, and so must half a service be. Couriers answer at once, and bags have no limit.
	params.PickupService = 2 * time.Duration(math.Ceil(in.PickupService/2)) * time.Minute
	params.DropoffService = 2 * time.Duration(math.Ceil(in.DropoffService/2)) * time.Minute
	params.Lead, params.Capacity = 0, math.MaxInt
	d := &day{Instance: in, params: params, restaurants: map[planner.Point]Place{}}

	orders, shifts := slices.Clone(in.Orders), slices.Clone(in.Couriers)
	slices.SortFunc(orders, func(a, b Order) int { return cmp.Or(a.Placed-b.Placed, cmp.Compare(a.Name, b.Name)) })
	slices.SortFunc(shifts, func(a, b Courier) int { return cmp.Or(a.On-b.On, cmp.Compare(a.Name, b.Name)) })
	for ; len(shifts)+len(d.couriers) > 0; d.now++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for ; len(orders) > 0 && orders[0].Placed <= d.now; orders = orders[1:] {
			o := &orders[0]
			d.open, d.placed, d.restaurants[o.Restaurant.At] = append(d.open, o), append(d.placed, o), o.Restaurant
		}
		for ; len(shifts) > 0 && shifts[0].On <= d.now+notice; shifts = shifts[1:] {
			c := shifts[0]
			d.couriers = append(d.couriers, &courier{Courier: c, at: Place{start, c.At}, free: c.On, idleSince: c.On})
		}
		for len(d.placed) > 0 && d.placed[0].Placed < d.now-int(params.Memory.Minutes()) {
			d.placed = d.placed[1:]
		}
		d.round()
		d.couriers = slices.DeleteFunc(d.couriers, func(c *courier) bool { return c.bundle.Orders == nil && max(c.free, d.now+1) > c.Off })
	}
	for _, o := range d.open {
		d.solution.Undelivered = append(d.solution.Undelivered, o.Name)
	}
	for _, o := range orders {
		d.solution.Undelivered = append(d.solution.Undelivered, o.Name)
	}
	return &d.solution, nil
}

func (d *day) round() {
	if len(d.couriers) == 0 {
		return
	}
	couriers, orders := map[string]*courier{}, map[string]*Order{}
	for _, o := range d.open {
		orders[o.Name] = o
	}
	for _, c := range d.couriers {
		couriers[c.Name] = c
		for _, o := range c.bundle.Orders {
			orders[o.Name] = o.Order
		}
	}
	plan := planner.Plan(d.snapshot(), d.Instance, d.params)
	for _, trip := range plan.Trips {
		if !trip.Due {
			continue
		}
		c := couriers[trip.Rider]
		c.bundle = Bundle{Courier: c.Name, Decided: d.now, Pickup: minute(trip.Pickup)}
		for _, stop := range trip.Stops {
			c.bundle.Orders = append(c.bundle.Orders, Delivery{orders[stop.Order], minute(stop.Dropoff)})
			delete(orders, stop.Order)
		}
		d.send(c, c.bundle.Orders[0].Restaurant)
	}
	d.open = slices.DeleteFunc(d.open, func(o *Order) bool { return orders[o.Name] == nil })
	for _, move := range plan.Moves {
		d.send(couriers[move.Rider], d.restaurants[move.Via])
	}
	for _, c := range d.couriers {
		if c.bundle.Orders != nil && c.bundle.Pickup-half(d.params.PickupService) <= d.now {
			d.deliver(c)
		}
	}
}

func (d *day) snapshot() planner.Snapshot {
	order := func(o *Order) planner.Order {
		return planner.Order{
			ID: o.Name, Restaurant: o.Restaurant.Name, Pickup: o.Restaurant.At, Dropoff: o.At, Placed: clock(o.Placed), Ready: clock(o.Ready),
		}
	}
	s := planner.Snapshot{Now: clock(d.now), Demand: make([]planner.Demand, len(d.placed))}
	for i, o := range d.placed {
		s.Demand[i] = planner.Demand{Pickup: o.Restaurant.At, Placed: clock(o.Placed)}
	}
	for _, o := range d.open {
		s.Orders = append(s.Orders, order(o))
	}
	for _, c := range d.couriers {
		rider := planner.Rider{ID: c.Name, At: c.at.At, Free: clock(c.free), ShiftEnd: clock(c.Off), IdleSince: clock(c.idleSince)}
		for _, o := range c.bundle.Orders {
			rider.Holds = append(rider.Holds, order(o.Order))
		}
		s.Riders = append(s.Riders, rider)
	}
	return s
}

// send has a courier ride somewhere as soon as possible.
func (d *day) send(c *courier, to Place) {
	if c.at != to {
		departure := max(d.now, c.free)
		d.solution.Moves = append(d.solution.Moves, Move{c.Name, departure, c.at.Name, to.Name})
		c.at, c.free = to, departure+d.ride(c.at.At, to.At)
	}
}

// deliver closes a courier's bundle, and makes its rounds.
func (d *day) deliver(c *courier) {
	c.free = c.bundle.Pickup + half(d.params.PickupService)
	for _, o := range c.bundle.Orders {
		d.send(c, o.Place)
		c.free = o.Dropoff + half(d.params.DropoffService)
	}
	d.solution.Bundles = append(d.solution.Bundles, c.bundle)
	c.bundle, c.idleSince = Bundle{}, c.free
}

func half(service time.Duration) int { return int(service / time.Minute / 2) }
func clock(minute int) time.Time     { return time.Unix(60*int64(minute), 0) }
func minute(t time.Time) int         { return int(t.Round(time.Minute).Unix() / 60) }
