// Package sim is the demo's city: riders who carry orders, and customers who watch them. They use the server only as
// real ones would, through MQTT and the HTTP API.
package sim

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"tiffin/internal/auth"
	"tiffin/internal/client"
	"tiffin/internal/latency"
)

// Config is the server to use, and the size of the city.
type Config struct {
	API    string // a URL
	MQTT   string // host:port
	Tokens auth.Tokens
	Riders int
	Out    io.Writer
}

type city struct {
	Config
	client   *client.Client
	endpoint client.Endpoint
	streets  streets
	riders   map[string]*rider
	everyone *errgroup.Group

	featuring                             atomic.Bool // an order that the user was invited to follow is open
	connected, fixes, inFlight, delivered atomic.Int64
	latency                               atomic.Pointer[latency.Histogram] // since the last summary
}

// Run runs the city, and tells Out about it, until ctx ends or Out cannot be written.
func Run(ctx context.Context, config Config) error {
	const year = 365 * 24 * time.Hour
	c := &city{Config: config, client: client.New(config.API, config.Tokens, year, nil), streets: streetsFor(config.Riders), riders: map[string]*rider{}}
	defer c.client.Close()
	if err := c.endpoint.UnmarshalText([]byte(c.MQTT)); err != nil {
		return err
	}
	c.latency.Store(&latency.Histogram{})
	if err := c.welcome(); err != nil {
		return err
	}
	everyone, running := errgroup.WithContext(ctx)
	c.everyone = everyone
	everyone.Go(func() error { return c.summarise(running) })
	everyone.Go(func() error {
		for n := range c.Riders {
			if err := c.hire(running, fmt.Sprint("rider-", n+1)); err != nil {
				return err
			}
		}
		return c.dispatch(running)
	})
	if err := everyone.Wait(); ctx.Err() == nil { // once ctx has ended, a failure is only something cut short
		return err
	}
	return nil
}

// pause waits, unless ctx ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
