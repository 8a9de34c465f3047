package bench

import (
	"errors"
	"fmt"
	"math"
	"text/tabwriter"
	"time"

	"tiffin/internal/latency"
)

// tolerableLag is how late the generator may be with one fix in a hundred before the report says so.
const tolerableLag = 5 * time.Millisecond

func (r *run) progress() string {
	return fmt.Sprintf("%4.0fs  sent %d  delivered %d  p50 %s  p99 %s",
		time.Since(r.start).Seconds(), r.sent.Load(), r.delivered.Count(), r.delivered.Show(50), r.delivered.Show(99))
}

// report prints the figures, and fails if there are none.
func (r *run) report(took time.Duration) error {
	if r.due.Load() == 0 {
		return errors.New("stopped before the first fix was due")
	}
	fmt.Fprintf(r.Report, "\n%d riders at QoS %d sent %d of %d fixes in %.1f s: %.0f a second\n\n",
		r.Riders, r.QoS, r.sent.Load(), r.due.Load(), took.Seconds(), float64(r.sent.Load())/took.Seconds())
	table := tabwriter.NewWriter(r.Report, 0, 0, 2, ' ', 0)
	row := func(name string, h *latency.Histogram) {
		share := math.Floor(1e4*float64(h.Count())/float64(r.due.Load())) / 100 // 100% means all
		fmt.Fprintf(table, "%s\t%d\t%.2f%%\t%s\t%s\t%s\t%s\t%s\n", name, h.Count(), share, h.Show(50), h.Show(90), h.Show(99), h.Show(99.9), h.Show(100))
	}
	fmt.Fprintln(table, "\tfixes\tshare\tp50\tp90\tp99\tp99.9\tmax")
	if row("delivered", &r.delivered); r.QoS > 0 {
		row("acknowledged", &r.acked)
	}
	fmt.Fprintln(table)
	if err := table.Flush(); err != nil {
		return err
	}
	if r.Maps > 0 {
		fmt.Fprintf(r.Report, "Each of %d maps was sent %.1f bytes a fix, riders' ids included.\n", r.Maps, float64(r.mapBytes.Load())/float64(r.Maps)/float64(r.sent.Load()))
	}
	r.warn()
	switch {
	case r.delivered.Count() == 0:
		return errors.New("no position reached a watcher: check that every address is part of one deployment, and that its clock agrees with this machine's")
	case r.QoS > 0 && r.acked.Count() == 0:
		return errors.New("no fix was acknowledged: check the server's /readyz")
	}
	return nil
}

func (r *run) warn() {
	if r.lag.Percentile(99) > tolerableLag {
		fmt.Fprintf(r.Report, "The generator lagged (p99 %s, max %s), and the figures include that. Give it more CPU, or lower the rate.\n",
			r.lag.Show(99), r.lag.Show(100))
	}
	if lost := r.lost.Load(); lost > 0 {
		fmt.Fprintf(r.Report, "%d of %d connections ended early. The first: %s\n", lost, 2*r.Riders, *r.firstLoss.Load())
	}
	if complaint := r.complaint.Load(); complaint != nil {
		fmt.Fprintf(r.Report, "The server found fault with fixes: %s\n", *complaint)
	}
}
