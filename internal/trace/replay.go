package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"tiffin/internal/wire"
	tiffin "tiffin/mobile-sdk-go"
)

// A Replay sends a trace as a rider, through the SDK.
type Replay struct {
	Server tiffin.Config
	Rider  string
	Chosen bool // Rider was asked for, and not made up from the file's name
	Token  func() (string, error)
	Times  string  // auto, keep or now
	Speed  float64 // how many times faster than the ride; 0 sends it all at once

	Progress, Report io.Writer
}

const (
	chunk    = 500             // fixes. The SDK would send the newest of a larger backlog first, and the rest would be late.
	patience = 2 * time.Minute // with a server that has gone
)

// Run puts the rider on shift from just before the first fix, and afterwards ends the shift unless they were on one before.
func (p Replay) Run(ctx context.Context, t *Trace) error {
	folder, err := os.MkdirTemp("", "tiffin-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	app := newApp(p)
	p.Server.TrueTimes, p.Server.CountVerdicts = true, true
	rider, err := tiffin.NewRider(&p.Server, p.Rider, folder, app, app)
	if err != nil {
		return err
	}
	defer rider.Close()
	onShift, err := app.awaitInbox(ctx)
	if err != nil {
		return err
	}
	if onShift && !p.Chosen {
		return fmt.Errorf("a rider named %s is on shift, and this would move them: name another with --rider, or say --rider %[1]s", p.Rider)
	}
	now := rider.ServerTime()
	s, err := t.schedule(p.Times, p.Speed, now)
	if err != nil {
		return err
	}
	if s.moved == 0 && (s.last < now-wire.MaxAge || s.first > now+wire.MaxAhead) {
		return fmt.Errorf("the ride is from %s, and the server takes only the last 7 days: leave out --times keep", stamp(s.first))
	}
	p.announce(t, s)
	// The server ignores a start that it has had before, so a second replay of a file must not name the same one.
	if err := rider.StartShift(min(max(s.first+s.moved, now-wire.MaxAge), now) - 1 - rand.Int64N(60_000)); err != nil {
		return err
	}
	err = p.send(ctx, rider, t.Fixes, s)
	if !onShift && (rider.EndShift(0) != nil || rider.Flush(10_000) != nil) {
		err = errors.Join(err, fmt.Errorf("%s may still be on shift", p.Rider))
	}
	return errors.Join(err, p.summarise(rider.Verdicts(), t))
}

func (p Replay) send(ctx context.Context, rider *tiffin.Rider, fixes []wire.Fix, s schedule) error {
	began, shown := time.Now(), time.Now()
	for i, f := range fixes {
		if wait := s.due(f.TS) - time.Since(began); wait > 0 || i%chunk == 0 {
			if err := flush(ctx, rider); err != nil {
				return err
			}
			if time.Since(shown) >= 2*time.Second {
				shown = time.Now()
				fmt.Fprintf(p.Progress, "sent %d of %d fixes (%d%%)\n", i, len(fixes), 100*i/len(fixes))
			}
			select {
			case <-time.After(s.due(f.TS) - time.Since(began)):
			case <-ctx.Done():
				return errStopped
			}
		}
		// To the SDK, a time of 0 means now.
		if err := rider.Record(max(f.TS+s.moved, 1), f.Lat, f.Lon, float64(f.Acc), float64(f.Speed), float64(f.Bearing)); err != nil {
			return err
		}
	}
	return flush(ctx, rider)
}

var errStopped = errors.New("stopped before the end")

func flush(ctx context.Context, rider *tiffin.Rider) error {
	for began := time.Now(); ctx.Err() == nil; {
		if err := rider.Flush(100); err == nil || time.Since(began) > patience {
			return err
		}
	}
	return errStopped
}
