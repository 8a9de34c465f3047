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

const (
	past      = 12 * time.Minute // how long the riders have been at work when the demo starts
	withAPast = 200              // riders, so that a large fleet still starts quickly
	outage    = 3 * time.Minute  // how long a phone stays dead
)

type rider struct {
	city  *city
	id    string
	phone *client.Phone
	flaky bool // the phone keeps dying, though only between orders
	bike
	stops             []stop
	restTo, deadUntil time.Time

	lastSent atomic.Pointer[time.Time]
}

// A stop is where a rider has something to do.
type stop struct {
	order, event string
	at           wire.Place
	notBefore    int64
}

// hire puts a new rider on shift, and sends the fixes of their shift so far.
func (c *city) hire(ctx context.Context, r *rider, since time.Duration) (err error) {
	start := time.Now().Add(-since)
	if err := c.client.StartShift(ctx, r.id, start); err != nil {
		return err
	}
	if r.phone, err = c.client.Phone(ctx, c.endpoint, r.id, 1); err != nil {
		return err
	}
	context.AfterFunc(ctx, r.phone.Close)
	c.connected.Add(1)
	c.everyone.Go(func() error {
		for {
			if _, err := r.phone.Acknowledged(); err != nil {
				return fmt.Errorf("%s: %w", r.id, err)
			}
		}
	})
	const step = 4 * time.Second
	end, gap := time.Now(), start.Add(rand.N(2*past)-past) // about half of them have one
	if end.Before(r.deadUntil) {
		end = end.Add(-time.Minute - rand.N(outage))
	}
	var fixes []wire.Fix
	for now := start; !now.After(end); now = now.Add(step) {
		if err := r.cruise(ctx, now); err != nil {
			return err
		}
		if r.ride(step); now.Before(gap) || now.After(gap.Add(90*time.Second)) || now.Equal(start) {
			fixes = append(fixes, read(&r.bike, now))
		}
	}
	if fixes == nil {
		return nil
	}
	return r.phone.Send(fixes...)
}

// work carries orders, and cruises between them.
func (r *rider) work(ctx context.Context) error {
	err := pause(ctx, rand.N(time.Second)) // phones are not in step
	for n := 0; err == nil; n++ {
		if n%4 == 0 {
			err = r.refresh(ctx)
		}
		if err == nil {
			err = r.second(ctx, time.Now())
		}
		if err == nil {
			err = pause(ctx, time.Second)
		}
	}
	return err
}

func (r *rider) refresh(ctx context.Context) error {
	orders, err := r.city.client.Orders(ctx, r.id)
	r.stops = nil
	for _, o := range orders {
		if o.State != wire.PickedUp {
			r.stops = append(r.stops, stop{o.ID, "pickup", o.Pickup, o.ReadyAt})
		}
		r.stops = append(r.stops, stop{o.ID, "deliver", o.Dropoff, 0})
	}
	return err
}

func (r *rider) second(ctx context.Context, now time.Time) (err error) {
	if now.Before(r.deadUntil) { // they wait for their phone
		return nil
	}
	if len(r.stops) > 0 {
		err = r.serve(ctx, r.stops[0], now)
	} else if err = r.cruise(ctx, now); r.flaky && rand.N(40) == 0 {
		r.deadUntil = now.Add(outage)
	}
	if err != nil {
		return err
	}
	r.ride(time.Second)
	now = time.Now()
	r.lastSent.Store(&now)
	r.city.fixes.Add(1)
	return r.phone.Send(read(&r.bike, now))
}

// cruise goes from one street to another, with a short rest at each.
func (r *rider) cruise(ctx context.Context, now time.Time) error {
	switch {
	case !r.arrived():
		r.restTo = now.Add(rand.N(30 * time.Second))
	case now.After(r.restTo):
		return r.steer(ctx, r.city.client, r.city.homes.about(1200, r.at))
	}
	return nil
}

// serve heads for a stop, and does there what is to be done.
func (r *rider) serve(ctx context.Context, s stop, now time.Time) error {
	if err := r.steer(ctx, r.city.client, s.at); err != nil || !r.arrived() || now.UnixMilli() < s.notBefore {
		return err
	}
	r.stops = r.stops[1:]
	if s.event == "pickup" && r.city.storyOf(s.order) == silent {
		r.deadUntil = now.Add(outage)
	}
	// The user has tokens too, and may have cancelled or reassigned the order.
	if err := r.city.client.Move(ctx, auth.Rider, r.id, s.order, s.event); !client.Refused(err) {
		return err
	}
	return nil
}

// takenAt is when the fix with this ts was taken: to better than a millisecond, if it is the last one sent.
func (r *rider) takenAt(ts int64) time.Time {
	if last := r.lastSent.Load(); last != nil && last.UnixMilli() == ts {
		return *last
	}
	return time.UnixMilli(ts)
}
