package archive

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A pacer makes one goroutine's long computation give way to a gateway that shares its core.
type pacer struct {
	steps int
	since time.Time
}

// step counts a piece of work that takes well under a microsecond.
func (p *pacer) step() {
	if p.steps++; p.steps%256 == 0 {
		p.rest()
	}
}

// rest gives way if it is time to, and for longer the more the others had to do meanwhile: beside a gateway at its
// limit, the work gets about a tenth of the core. It sleeps even if they had nothing, because after runtime.Gosched
// the scheduler comes straight back, without having polled the network.
func (p *pacer) rest() {
	if now := time.Now(); p.since.IsZero() {
		p.since = now
	} else if now.Sub(p.since) > time.Millisecond {
		runtime.Gosched()
		time.Sleep(min(50*time.Microsecond+10*time.Since(now), 7*time.Millisecond))
		p.since = time.Now()
	}
}

// atOnce is how many shards or files are worked on at the same time.
const atOnce = 8

// inParallel calls do for 0 to n-1, a few at a time. One that fails does not stop the rest.
func inParallel(ctx context.Context, n int, do func(i int) error) error {
	var (
		taken   atomic.Int64
		errs    [atOnce]error
		workers sync.WaitGroup
	)
	for w := range min(n, atOnce) {
		workers.Go(func() {
			var pace pacer
			for i := int(taken.Add(1)); i <= n && ctx.Err() == nil; i = int(taken.Add(1)) {
				pace.rest()
				if err := do(i - 1); err != nil {
					errs[w] = err
				}
			}
		})
	}
	workers.Wait()
	return errors.Join(ctx.Err(), errors.Join(errs[:]...))
}
