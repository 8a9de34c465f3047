package live

import (
	"context"
	"log/slog"
	"time"
)

const retryAfter = 200 * time.Millisecond

// A pump does its work at once when it has been idle, and under load rests between rounds so that batches form.
type pump struct {
	wake  chan struct{} // there is work
	hurry chan struct{} // someone is waiting for it
}

func newPump() pump { return pump{make(chan struct{}, 1), make(chan struct{}, 1)} }

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

func (p pump) run(ctx context.Context, j job, rest time.Duration, round func() error) {
	for pause(ctx, p.wake, nil) {
		if err := round(); j.report(ctx, err) {
			pause(ctx, p.hurry, time.After(rest))
		} else {
			pause(ctx, nil, time.After(retryAfter))
		}
	}
}

// pause waits for a bell or a timer, and reports whether ctx is still alive.
func pause(ctx context.Context, bell <-chan struct{}, timer <-chan time.Time) bool {
	select {
	case <-ctx.Done():
	case <-bell:
	case <-timer:
	}
	return ctx.Err() == nil
}

// A job is one goroutine's work in the background. It counts every failure, but logs only when its luck changes.
type job struct {
	name    string
	failing bool
}

// report takes note of an attempt, and returns whether it went well.
func (j *job) report(ctx context.Context, err error) bool {
	if ctx.Err() != nil {
		return false // stopping is not failing
	}
	if err != nil {
		failures.WithLabelValues(j.name).Inc()
	}
	if err != nil && !j.failing {
		slog.Warn("the live index is failing, and will keep trying", "job", j.name, "error", err)
	} else if err == nil && j.failing {
		slog.Info("the live index has recovered", "job", j.name)
	}
	j.failing = err != nil
	return err == nil
}
