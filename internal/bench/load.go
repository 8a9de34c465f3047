package bench

import (
	"context"
	"math"
	"sync"
	"time"

	"tiffin/internal/wire"
)

// stragglers is how long the run waits, after its last fix, while nothing more arrives.
const stragglers = 10 * time.Second

// dueAfter is when a rider's fix is due, from the start. Riders take turns, so the load is even. Because this can be
// worked out again when the fix arrives, nothing is remembered of a fix on its way.
func (c Config) dueAfter(rider, round int) time.Duration {
	return time.Duration((float64(round)*float64(c.Riders) + float64(rider)) * float64(time.Second) / float64(c.Rate))
}

// roundAt is the round of a rider's fix that was due about so long after the start.
func (c Config) roundAt(rider int, after time.Duration) int {
	return int(math.Round((after.Seconds()*float64(c.Rate) - float64(rider)) / float64(c.Riders)))
}

// lateBy is how long ago a fix was due.
func (r *run) lateBy(rider, round int) time.Duration {
	return time.Since(r.start) - r.dueAfter(rider, round)
}

// load sends every fix, unless every connection is lost first, and waits for the last to arrive. It returns how long
// the sending took.
func (r *run) load(ctx context.Context) (took time.Duration) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lose := func(cause error) {
		r.firstLoss.CompareAndSwap(nil, new(cause.Error()))
		if r.lost.Add(1) == int64(2*r.Riders) {
			stop()
		}
	}
	r.start = time.Now().Add(time.Duration(r.Riders) * 50 * time.Microsecond) // time to start the goroutines
	var senders sync.WaitGroup
	for n := range r.pairs {
		senders.Go(func() { r.send(ctx, n) })
		r.readers.Go(func() { lose(r.watch(n)) })
		r.readers.Go(func() { lose(r.awaitAcks(n)) })
	}
	r.showing(r.progress, func() {
		senders.Wait()
		if took = time.Since(r.start); ctx.Err() == nil {
			took = max(took, r.Duration)
		}
		r.awaitStragglers()
	})
	return took
}

// send goes on counting the fixes that are due after its connection is lost, so that the shares show the loss.
func (r *run) send(ctx context.Context, n int) {
	timer := time.NewTimer(0)
	for round := 0; r.dueAfter(n, round) < r.Duration && ctx.Err() == nil; round++ {
		// A rider who is behind already was held up by their last write, which is not the generator's lag.
		behind := max(0, r.lateBy(n, round))
		timer.Reset(-r.lateBy(n, round))
		select {
		case <-timer.C:
		case <-ctx.Done():
			return
		}
		r.lag.Add(r.lateBy(n, round) - behind)
		r.due.Add(1)
		after := r.dueAfter(n, round)
		fix := wire.Fix{TS: r.start.Add(after).UnixMilli(), Place: place(n, after), Acc: 8, Speed: 5, Bearing: 90}
		if r.pairs[n].phone.Send(fix) == nil {
			r.sent.Add(1)
		}
	}
}

func (r *run) watch(n int) error {
	for {
		u, err := r.pairs[n].watcher.Next()
		if err != nil {
			return err
		}
		if u.TS != 0 {
			r.delivered.Add(r.lateBy(n, r.roundAt(n, time.UnixMilli(u.TS).Sub(r.start))))
		}
	}
}

// awaitAcks runs at QoS 0 too, to learn of a lost connection.
func (r *run) awaitAcks(n int) error {
	for round := 0; ; round++ {
		complaint, err := r.pairs[n].phone.Acknowledged()
		if err != nil {
			return err
		}
		r.acked.Add(r.lateBy(n, round))
		if complaint != "" {
			r.complaint.Store(new(complaint))
		}
	}
}

func (r *run) awaitStragglers() {
	missing := func() int64 { return r.sent.Load()*int64(1+min(r.QoS, 1)) - r.delivered.Count() - r.acked.Count() }
	for was, since := missing(), time.Now(); was > 0 && r.lost.Load() < int64(2*r.Riders) && time.Since(since) < stragglers; {
		time.Sleep(10 * time.Millisecond)
		if now := missing(); now != was {
			was, since = now, time.Now()
		}
	}
}
