// Package sim is the demo's city: riders who carry orders, and customers who watch them. They use the server only as
// real ones would, through MQTT and the HTTP API.
package sim

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"tiffin/internal/auth"
	"tiffin/internal/client"
	"tiffin/internal/extract"
	"tiffin/internal/latency"
)

// Config is the server to use, and the size of the city.
type Config struct {
	API       string // a URL
	MQTT      string // host:port
	Tokens    auth.Tokens
	Streets   extract.Source // the server's
	LateAfter time.Duration  // the server's
	Riders    int
	Out       io.Writer
}

type city struct {
	Config
	client          *client.Client
	endpoint        client.Endpoint
	homes, kitchens addresses
	riders          map[string]*rider
	everyone        *errgroup.Group

	stories                                       sync.Map // of the open orders, by their ids
	connected, placed, fixes, inFlight, delivered atomic.Int64
	latency                                       atomic.Pointer[latency.Histogram] // since the last summary
}

// Run runs the city, and tells Out about it, until ctx ends or Out cannot be written.
func Run(ctx context.Context, config Config) (err error) {
	const year = 365 * 24 * time.Hour
	c := &city{Config: config, client: client.New(config.API, config.Tokens, year, nil), riders: map[string]*rider{}}
	defer c.client.Close()
	if err := c.endpoint.UnmarshalText([]byte(c.MQTT)); err != nil {
		return err
	}
	if c.homes, err = findAddresses(ctx, c.Streets, c.Riders); err != nil {
		return err
	}
	for range 8 + c.Riders/3 {
		c.kitchens = append(c.kitchens, c.homes.any())
	}
	for n := range c.Riders {
		c.riders[riderID(n)] = &rider{city: c, id: riderID(n), bike: bike{at: c.homes.any()}}
	}
	c.latency.Store(&latency.Histogram{})
	if err := c.welcome(); err != nil {
		return err
	}
	everyone, running := errgroup.WithContext(ctx)
	c.everyone = everyone
	everyone.Go(func() error { return c.summarise(running) })
	everyone.Go(func() error { return c.open(running) })
	if err := everyone.Wait(); ctx.Err() == nil { // once ctx has ended, a failure is only something cut short
		return err
	}
	return nil
}

// open starts the city in the middle of a busy evening, with over half of the riders on their way to an order.
func (c *city) open(ctx context.Context) error {
	for n := range c.Riders {
		r, s, since := c.riders[riderID(n)], ordinary, past
		if n >= withAPast {
			since = 0
		}
		if n < int(unwanted) {
			s = story(n + 1)
		}
		if r.flaky = n%16 == 5; r.flaky || s == silent {
			r.deadUntil = time.Now().Add(time.Minute + rand.N(outage))
		}
		if err := c.hire(ctx, r, since); err != nil {
			return err
		}
		if s != ordinary || !r.flaky && n%5 < 3 {
			o := c.underWay(s, r)
			c.everyone.Go(func() error { return c.dine(ctx, s, o) })
		}
		c.everyone.Go(func() error { return r.work(ctx) })
	}
	return nil
}

func riderID(n int) string { return fmt.Sprint("rider-", n+1) }

// pause waits, unless ctx ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
