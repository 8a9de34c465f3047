package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/client"
	"tiffin/internal/wire"
)

// A story is how a customer's orders go. All but the ordinary one have one customer each, so that there is always
// an order to follow, and something in each of support's lists.
type story int

const (
	ordinary story = iota
	featured       // it goes a long way, and its link is printed
	late           // the food was due long ago
	silent         // the rider's phone dies after the pickup
	unwanted       // no rider takes it, until an agent assigns one
)

var kitchenNames = strings.Fields(`dosa-corner biryani-house chaat-stop thali-room idli-express tandoor-nights momo-cart
	curry-leaf paratha-point lassi-bar kebab-lane filter-coffee`)

func (c *city) storyOf(order string) story {
	found, _ := c.stories.Load(order)
	s, _ := found.(story)
	return s
}

// invent makes up the next order of a story, from one of the kitchens.
func (c *city) invent(s story, kitchen int) wire.Order {
	n, metres, cooking := c.placed.Add(1), 500+900*rand.Float64(), 30*time.Second+rand.N(90*time.Second)
	switch s {
	case featured:
		metres, cooking = 1500, 20*time.Second
	case late:
		metres, cooking = 1800, -c.LateAfter-2*time.Minute-rand.N(5*time.Minute)
	}
	return wire.Order{
		ID: fmt.Sprint("order-", n), Customer: fmt.Sprint("customer-", n),
		Restaurant: fmt.Sprint(kitchenNames[kitchen%len(kitchenNames)], "-", 1+kitchen/len(kitchenNames)),
		Pickup:     c.kitchens[kitchen], Dropoff: c.homes.about(metres, c.kitchens[kitchen]), ReadyAt: time.Now().Add(cooking).UnixMilli(),
	}
}

// underWay is an order that was given to a rider before the demo started, from the kitchen that is nearest to them.
func (c *city) underWay(s story, r *rider) wire.Order {
	nearest := 0
	for i, kitchen := range c.kitchens {
		if r.at.MetresTo(kitchen) < r.at.MetresTo(c.kitchens[nearest]) {
			nearest = i
		}
	}
	o := c.invent(s, nearest)
	if s != unwanted {
		o.Rider = r.id
	}
	return o
}

// dine plays a customer, who orders again soon after each order has ended.
func (c *city) dine(ctx context.Context, s story, o wire.Order) error {
	for {
		if err := c.order(ctx, s, o); err != nil {
			return err
		}
		if s == ordinary {
			if err := pause(ctx, rand.N(20*time.Second)); err != nil {
				return err
			}
		}
		if o = c.invent(s, rand.N(len(c.kitchens))); s != unwanted {
			nearest, err := c.client.FreeRiders(ctx, o.Pickup)
			if err != nil {
				return err
			} else if len(nearest) > 0 {
				o.Rider = nearest[0].ID
			}
		}
	}
}

// order places an order as the operator's backend would, has its kitchen cook it, and returns once it has ended.
func (c *city) order(ctx context.Context, s story, o wire.Order) error {
	c.stories.Store(o.ID, s)
	defer c.stories.Delete(o.ID)
	o, err := c.client.Import(ctx, o)
	if err != nil {
		return err
	}
	c.inFlight.Add(1)
	defer c.inFlight.Add(-1)
	c.everyone.Go(func() error {
		err := pause(ctx, time.Until(time.UnixMilli(o.ReadyAt)))
		if err == nil {
			err = c.client.Move(ctx, auth.Restaurant, o.Restaurant, o.ID, "ready")
		}
		if client.Refused(err) { // it has been picked up or cancelled
			return nil
		}
		return err
	})
	if s == featured {
		if err := c.feature(o); err != nil {
			return err
		}
	}
	return c.watch(ctx, o)
}

// watch follows an order until it ends, and times its positions.
func (c *city) watch(ctx context.Context, o wire.Order) error {
	watcher, err := c.client.Watch(ctx, c.endpoint, o)
	if err != nil {
		return err
	}
	defer watcher.Close()
	defer context.AfterFunc(ctx, watcher.Close)()
	for {
		switch u, err := watcher.Next(); {
		case err != nil:
			return fmt.Errorf("%s: %w", o.Customer, err)
		case u.TS > 0:
			if r := c.riders[o.Rider]; r != nil && u.TS > o.AssignedAt { // an earlier position is old by design
				c.latency.Load().Add(time.Since(r.takenAt(u.TS)))
			}
		case u.State == wire.Delivered:
			c.delivered.Add(1)
			return nil
		case !u.State.Open():
			return nil
		case u.Rider != o.Rider:
			o.Rider, o.AssignedAt = u.Rider, time.Now().UnixMilli()
		}
	}
}
