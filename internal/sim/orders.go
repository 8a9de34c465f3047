package sim

import (
	"context"
	"fmt"
	"time"

	"tiffin/internal/wire"
)

// dispatch plays the operator's backend, which keeps about two riders in three busy.
func (c *city) dispatch(ctx context.Context) error {
	if err := pause(ctx, time.Second); err != nil { // a search finds only riders who have sent a fix
		return err
	}
	for n := 1; pause(ctx, 5*time.Second/time.Duration(max(c.Riders, 25))) == nil; {
		if c.featuring.Load() && 3*c.inFlight.Load() >= 2*int64(c.Riders) {
			continue
		}
		pickup := c.streets.anyCorner()
		r, err := c.claimRider(ctx, pickup)
		if r != nil {
			err = c.order(ctx, n, r, pickup)
			n++
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// claimRider returns the nearest free rider, or nil if there is none.
func (c *city) claimRider(ctx context.Context, pickup spot) (*rider, error) {
	nearest, err := c.client.FreeRiders(ctx, pickup.place(0))
	for _, found := range nearest {
		if r := c.riders[found.ID]; r != nil && r.busy.CompareAndSwap(false, true) { // the user may add riders of their own
			return r, nil
		}
	}
	return nil, err
}

// order places the nth order. One at a time is featured: it goes a long way, so that the user has time to follow it.
func (c *city) order(ctx context.Context, n int, r *rider, pickup spot) error {
	dropoff, featured := c.streets.cornerNear(pickup), c.featuring.CompareAndSwap(false, true)
	if featured {
		dropoff = spot{pickup.north + 12*block, pickup.west + 10*block}
	}
	o, err := c.client.Import(ctx, wire.Order{
		ID: fmt.Sprint("order-", n), Customer: fmt.Sprint("customer-", n), Rider: r.id,
		Restaurant: fmt.Sprint("kitchen-", pickup.north/block, "-", pickup.west/block), Pickup: pickup.place(0), Dropoff: dropoff.place(0),
	})
	if err != nil {
		return err
	}
	c.inFlight.Add(1)
	r.trips <- trip{o, pickup, dropoff}
	c.everyone.Go(func() error {
		defer c.inFlight.Add(-1)
		if featured {
			defer c.featuring.Store(false)
		}
		return c.watch(ctx, o, r)
	})
	if featured {
		return c.feature(o)
	}
	return nil
}

// watch plays an order's customer, until the order ends.
func (c *city) watch(ctx context.Context, o wire.Order, r *rider) error {
	watcher, err := c.client.Watch(ctx, c.endpoint, o)
	if err != nil {
		return err
	}
	defer watcher.Close()
	defer context.AfterFunc(ctx, watcher.Close)()
	for since := time.Now().UnixMilli(); ; {
		switch u, err := watcher.Next(); {
		case err != nil:
			return fmt.Errorf("%s: %w", o.Customer, err)
		case u.TS > since: // the snapshot's position is old by design
			c.latency.Load().Add(time.Since(r.takenAt(u.TS)))
		case u.State == wire.Delivered:
			c.delivered.Add(1)
			return nil
		case !u.State.Open():
			return nil
		}
	}
}
