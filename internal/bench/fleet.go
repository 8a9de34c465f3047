package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"tiffin/internal/client"
	"tiffin/internal/wire"
)

// A pair is a rider and the customer who watches them.
type pair struct {
	order   wire.Order // has an id once the server may know of it
	phone   *client.Phone
	watcher *client.Watcher
}

// ocean is in the South Pacific, 2,700 km from land, where no real search or dispatch finds a rider.
var ocean = wire.Place{Lat: -48.9, Lon: -123.4}

// place is where rider n is after some time: on a circle of their own, at about 5 m/s.
func place(n int, after time.Duration) wire.Place {
	north, east := math.Sincos(after.Seconds() / 100)
	return wire.Place{
		Lat: ocean.Lat + float64(n%100)/1000 + north*0.0045,
		Lon: ocean.Lon + float64(n/100%1000)/1000 + east*0.0068,
	}.Rounded() // as many digits as a phone sends
}

// probe finds a wrong address or secret before anything is created that would need cleaning up.
func (r *run) probe(ctx context.Context) error {
	for _, e := range []client.Endpoint{r.MQTT, r.WatchMQTT} {
		phone, err := r.Client.Phone(ctx, e, r.name, r.QoS)
		if err != nil {
			return err
		}
		phone.Close()
	}
	return r.Client.Cancel(ctx, r.name) // no order has this id
}

// setUp gives each rider their order before their shift, and cleanUp does the reverse, so no rider is ever free.
func (r *run) setUp(ctx context.Context) error {
	err := r.each(ctx, "setting up", func(n int, p *pair) (err error) {
		ctx := context.WithoutCancel(ctx) // an abandoned call could take effect after the clean-up
		p.order = wire.Order{
			ID: fmt.Sprint(r.name, "-order-", n), Rider: fmt.Sprint(r.name, "-rider-", n), Customer: fmt.Sprint(r.name, "-customer-", n),
			Pickup: place(n, 0), Dropoff: place(n, 5*time.Minute),
		}
		if _, err := r.Client.Import(ctx, p.order); err != nil {
			return err
		}
		if err := r.Client.SetShift(ctx, p.order.Rider, true); err != nil {
			return err
		}
		if p.watcher, err = r.Client.Watch(ctx, r.WatchMQTT, p.order); err != nil {
			return err
		}
		p.phone, err = r.Client.Phone(ctx, r.MQTT, p.order.Rider, r.QoS)
		return err
	})
	if errors.Is(err, syscall.EMFILE) {
		return fmt.Errorf("%w; each rider needs two, so raise ulimit -n", err)
	}
	return cmp.Or(err, context.Cause(ctx))
}

func (r *run) cleanUp(ctx context.Context) error {
	_ = r.each(ctx, "disconnecting", func(_ int, p *pair) error {
		if p.watcher != nil {
			p.watcher.Close()
		}
		if p.phone != nil {
			p.phone.Close()
		}
		return nil
	})
	for _, viewer := range r.viewers {
		viewer.Close()
	}
	r.readers.Wait()
	err := r.each(ctx, "cleaning up", func(_ int, p *pair) error {
		if p.order.ID == "" {
			return nil
		}
		return cmp.Or(r.Client.SetShift(ctx, p.order.Rider, false), r.Client.Cancel(ctx, p.order.ID))
	})
	if err != nil {
		return fmt.Errorf("shifts and orders named %s-... may be left open: %w", r.name, err)
	}
	fmt.Fprintln(r.Progress, "cleaned up: every shift is ended, and every order cancelled")
	return nil
}

// each does something for every pair, several at a time. It starts no more after a failure, or once ctx has ended.
func (r *run) each(ctx context.Context, what string, do func(n int, p *pair) error) (err error) {
	var done atomic.Int64
	r.showing(func() string { return fmt.Sprintf("%s: %d of %d riders", what, done.Load(), r.Riders) }, func() {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(client.Parallel)
		for n := 0; n < r.Riders && ctx.Err() == nil; n++ {
			group.Go(func() error {
				defer done.Add(1)
				return do(n, &r.pairs[n])
			})
		}
		err = group.Wait()
	})
	return err
}
