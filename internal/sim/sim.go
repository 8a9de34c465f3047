// Package sim is the demo's city: customers who order and watch, kitchens that cook, and riders. They use the server only
// as real ones would, through MQTT and the HTTP API; the riders do so with the phones' SDK.
package sim

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"tiffin/internal/auth"
	"tiffin/internal/client"
	"tiffin/internal/extract"
	"tiffin/internal/latency"
	"tiffin/internal/wire"
)

// Config is the server to use, and the size of the city.
type Config struct {
	API       string // a URL
	MQTT      string // host:port
	Tokens    auth.Tokens
	Streets   extract.Source // the server's
	LateAfter time.Duration  // the server's
	Riders    int
	Folder    string // for the phones' outboxes
	Out       io.Writer
}

type city struct {
	Config
	client   *client.Client
	endpoint client.Endpoint
	homes    addresses
	yourHome wire.Place // the user's, as a customer
	kitchens []kitchen
	riders   map[string]*rider
	everyone *errgroup.Group

	stories                                   sync.Map // of the open orders, by their ids
	hired, placed, fixes, inFlight, delivered atomic.Int64
	latency                                   atomic.Pointer[latency.Histogram] // since the last summary
}

// Run runs the city, and tells Out about it, until ctx ends or Out cannot be written.
func Run(ctx context.Context, config Config) (err error) {
	const year = 365 * 24 * time.Hour
	c := &city{Config: config, client: client.New(config.API, config.Tokens, year, nil), riders: map[string]*rider{}}
	defer c.client.Close()
	c.client.Patient = true
	if err := c.endpoint.UnmarshalText([]byte(c.MQTT)); err != nil {
		return err
	}
	if c.homes, err = findAddresses(ctx, c.Streets, c.Riders); err != nil {
		return err
	}
	c.yourHome = c.homes.busiest()
	c.buildKitchens()
	for n := range c.Riders {
		c.riders[riderID(n)] = &rider{city: c, id: riderID(n), at: c.homes.any()}
	}
	c.latency.Store(&latency.Histogram{})
	if err := c.welcome(); err != nil {
		return err
	}
	everyone, running := errgroup.WithContext(ctx)
	c.everyone = everyone
	everyone.Go(func() error { return c.summarise(running) })
	everyone.Go(func() error { return c.open(running) })
	err = everyone.Wait()
	var leaving sync.WaitGroup // all at once, as each waits for the disk
	for _, r := range c.riders {
		leaving.Go(r.switchOff)
	}
	leaving.Wait()
	if ctx.Err() == nil { // once ctx has ended, a failure is only something cut short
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
