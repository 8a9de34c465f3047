package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/client"
	"tiffin/internal/wire"
)

type rider struct {
	city  *city
	id    string
	phone *client.Phone
	gps   gps
	at    spot
	speed int // metres a second

	busy     atomic.Bool // set by whoever sends a trip
	trips    chan trip
	lastSent atomic.Pointer[time.Time]
}

type trip struct {
	order           wire.Order
	pickup, dropoff spot
}

// hire puts a new rider on shift, and on the streets.
func (c *city) hire(ctx context.Context, id string) error {
	if err := c.client.SetShift(ctx, id, true); err != nil {
		return err
	}
	phone, err := c.client.Phone(ctx, c.endpoint, id, 1)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, phone.Close)
	r := &rider{city: c, id: id, phone: phone, at: c.streets.anyCorner(), speed: 8 + rand.N(5), trips: make(chan trip, 1)}
	c.riders[id] = r
	c.connected.Add(1)
	c.everyone.Go(func() error { return r.work(ctx) })
	c.everyone.Go(func() error {
		for {
			if _, err := phone.Acknowledged(); err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
		}
	})
	return nil
}

// work carries orders, and cruises between them.
func (r *rider) work(ctx context.Context) error {
	err := pause(ctx, rand.N(time.Second)) // phones are not in step
	for goal := r.at; err == nil; {
		select {
		case t := <-r.trips:
			// The user has tokens too, and may have cancelled or reassigned the order.
			if err = r.carry(ctx, t); client.Refused(err) {
				err = r.city.client.Cancel(ctx, t.order.ID)
			}
			r.busy.Store(false)
		default:
			if r.at == goal {
				goal = r.city.streets.anyCorner()
			}
			err = r.ride(ctx, goal)
		}
	}
	return err
}

func (r *rider) carry(ctx context.Context, t trip) error {
	for _, step := range []struct {
		at        spot
		role      auth.Role
		by, event string
	}{
		{t.pickup, auth.Restaurant, t.order.Restaurant, "ready"},
		{t.pickup, auth.Rider, r.id, "pickup"},
		{t.dropoff, auth.Rider, r.id, "deliver"},
	} {
		for arrived := false; !arrived; arrived = r.at == step.at { // each step takes a second at least
			if err := r.ride(ctx, step.at); err != nil {
				return err
			}
		}
		if err := r.city.client.Move(ctx, step.role, step.by, t.order.ID, step.event); err != nil {
			return err
		}
	}
	return nil
}

// ride goes towards a corner for one second.
func (r *rider) ride(ctx context.Context, corner spot) error {
	from, now := r.at, time.Now()
	r.at = from.towards(corner, r.speed)
	for _, message := range r.gps.read(from, r.at, now) {
		r.lastSent.Store(&now)
		if err := r.phone.Send(message...); err != nil {
			return fmt.Errorf("%s: %w", r.id, err)
		}
		r.city.fixes.Add(int64(len(message)))
	}
	return pause(ctx, time.Second)
}

// takenAt is when the fix with this ts was taken: to better than a millisecond, if it is the last one sent.
func (r *rider) takenAt(ts int64) time.Time {
	if last := r.lastSent.Load(); last != nil && last.UnixMilli() == ts {
		return *last
	}
	return time.UnixMilli(ts)
}
