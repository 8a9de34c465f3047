package shed

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tiffin/internal/cpu"
)

const (
	probeEvery = 25 * time.Millisecond
	busyOver   = 200 * time.Millisecond
)

var (
	lagSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "tiffin_shed_lag_seconds", Help: "How long bytes that have arrived wait for a core.", Buckets: prometheus.ExponentialBuckets(0.0025, 2, 10),
	})
	browsingShare = promauto.NewGauge(prometheus.GaugeOpts{Name: "tiffin_shed_browsing_share", Help: "1 while browsing is not held back, and down to 0.02."})
	trackingSlow  = promauto.NewGauge(prometheus.GaugeOpts{Name: "tiffin_shed_tracking_slowed", Help: "1 while phones are asked to report less often."})
)

// Run adapts the limits until ctx ends. It calls slow when phones should report less often, and when they no longer need to.
func (s *Shedder) Run(ctx context.Context, slow func(bool)) {
	p, err := newProbe()
	if err != nil {
		slog.Error("cannot measure the load, so browsing will not be held back", "error", err)
		return
	}
	defer p.close()
	for g := (governor{share: 1}); ctx.Err() == nil; {
		r := p.read()
		g = g.next(r)
		s.turns.share.Store(new(g.share))
		lagSeconds.Observe(r.lag.Seconds())
		browsingShare.Set(g.share)
		if s.strained.Swap(g.strained) == g.strained {
			continue
		}
		if slow(g.strained); g.strained {
			trackingSlow.Set(1)
			slog.Warn("the server is overloaded, so phones are asked to report less often")
		} else {
			trackingSlow.Set(0)
			slog.Info("phones report at their usual rates again")
		}
	}
}

// A probe sends itself a byte through a pipe, which waits behind the same sockets and goroutines as a call does. A timer
// alone would jump that queue.
type probe struct {
	out, in *os.File
	queue   []metrics.Sample

	at   time.Time
	cpu  time.Duration
	busy float64
}

func newProbe() (*probe, error) {
	out, in, err := os.Pipe()
	return &probe{out: out, in: in, queue: []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}, at: time.Now(), cpu: cpu.Used()}, err
}

func (p *probe) read() reading {
	due := time.Now().Add(probeEvery)
	time.AfterFunc(probeEvery, func() { _, _ = p.in.Write([]byte{0}) })
	_, _ = p.out.Read(make([]byte, 1)) // nobody else has the pipe, so neither can fail
	metrics.Read(p.queue)
	now, used, cores := time.Now(), cpu.Used(), float64(runtime.GOMAXPROCS(0))
	over := now.Sub(p.at)
	p.busy += (float64(used-p.cpu)/float64(over)/cores - p.busy) * min(1, float64(over)/float64(busyOver))
	p.at, p.cpu = now, used
	return reading{over: over, lag: now.Sub(due), busy: p.busy, runnable: float64(p.queue[0].Value.Uint64()) / cores}
}

func (p *probe) close() {
	p.in.Close()
	p.out.Close()
}
