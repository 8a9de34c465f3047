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
	unwanted       // no rider takes it, until an agent assigns one or the customer gives up
)

// The first kitchens are for the silent and the unwanted story, so that no other order shares a bag with theirs.
const ownKitchens = 2

const customersPatience = 5 * time.Minute

var kitchenNames = strings.Fields(`dosa-corner biryani-house chaat-stop thali-room idli-express tandoor-nights momo-cart
	curry-leaf paratha-point lassi-bar kebab-lane filter-coffee`)

func (c *city) storyOf(order string) story {
	found, _ := c.stories.Load(order)
	s, _ := found.(story)
	return s
}

// invent makes up the next order of a story, from this kitchen unless the story has its own.
func (c *city) invent(s story, kitchen int) wire.Order {
	n, metres, cooking := c.placed.Add(1), 500+900*rand.Float64(), 30*time.Second+rand.N(90*time.Second)
	switch s {
	case featured:
		metres, cooking = 1300, 20*time.Second
	case late:
		metres, cooking = 1800, -c.LateAfter-2*time.Minute-rand.N(5*time.Minute)
	case silent:
		kitchen, metres, cooking = 0, 500, 0
	case unwanted:
		kitchen, cooking = 1, 0
	}
	return wire.Order{
		ID: fmt.Sprint("order-", n), Customer: fmt.Sprint("customer-", n),
		Restaurant: fmt.Sprint(kitchenNames[kitchen%len(kitchenNames)], "-", 1+kitchen/len(kitchenNames)),
		Pickup:     c.kitchens[kitchen], Dropoff: c.homes.about(metres, c.kitchens[kitchen]), ReadyAt: time.Now().Add(cooking).UnixMilli(),
	}
}

// dine plays a customer, who orders again soon after each order has ended. Dispatch finds the riders for those.
func (c *city) dine(ctx context.Context, s story, o wire.Order) error {
	for {
		err := c.order(ctx, s, o)
		if err == nil && s == ordinary {
			err = pause(ctx, rand.N(20*time.Second))
		}
		if err != nil {
			return err
		}
		o = c.invent(s, ownKitchens+rand.N(len(c.kitchens)-ownKitchens))
	}
}

// order places an order as the operator's backend would, has its kitchen cook it, and returns once it has ended.
func (c *city) order(ctx context.Context, s story, o wire.Order) error {
	c.stories.Store(o.ID, s)
	defer c.stories.Delete(o.ID)
	pickedUp := o.State == wire.PickedUp
	o, err := c.client.Import(ctx, o)
	if err != nil {
		return err
	}
	c.inFlight.Add(1)
	defer c.inFlight.Add(-1)
	c.tap(ctx, time.Until(time.UnixMilli(o.ReadyAt)), auth.Restaurant, o.Restaurant, o.ID, "ready")
	switch {
	case s == featured:
		if err := c.feature(o); err != nil {
			return err
		}
	case pickedUp:
		c.tap(ctx, 0, auth.Rider, o.Rider, o.ID, "pickup")
	}
	return c.watch(ctx, s, o)
}

// tap makes a move after a while, if the order still allows it.
func (c *city) tap(ctx context.Context, after time.Duration, role auth.Role, id, order, event string) {
	c.everyone.Go(func() error {
		err := pause(ctx, after)
		if err == nil {
			err = c.client.Move(ctx, role, id, order, event)
		}
		if client.Refused(err) {
			return nil
		}
		return err
	})
}

// watch follows an order until it ends, and times its positions.
func (c *city) watch(ctx context.Context, s story, o wire.Order) error {
	watcher, err := c.client.Watch(ctx, c.endpoint, o)
	if err != nil {
		return err
	}
	defer watcher.Close()
	defer context.AfterFunc(ctx, watcher.Close)()
	giveUp := time.AfterFunc(customersPatience, func() { _ = c.client.Cancel(ctx, o.ID) }) // if that fails, it just stays open
	defer giveUp.Stop()
	if s != unwanted {
		giveUp.Stop()
	}
	for since := time.Now().UnixMilli(); ; {
		switch u, err := watcher.Next(); {
		case err != nil:
			return fmt.Errorf("%s: %w", o.Customer, err)
		case u.TS > 0:
			if r := c.riders[o.Rider]; r != nil && u.TS > since { // an earlier position is old by design
				c.latency.Load().Add(time.Since(r.takenAt(u.TS)))
			}
		case u.State == wire.Delivered:
			c.delivered.Add(1)
			return nil
		case !u.State.Open():
			return nil
		case u.State != "" && u.Rider != o.Rider:
			giveUp.Stop()
			o.Rider, since = u.Rider, time.Now().UnixMilli()
		}
	}
}
