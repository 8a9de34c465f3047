package webhooks

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tiffin/internal/periodic"
)

const keepFor = 14 * 24 * time.Hour

var (
	tries = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "tiffin_webhook_try_seconds", Help: "Time for the operator's backend to take a webhook, or to fail.",
	}, []string{"outcome"})
	queued = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "tiffin_webhooks_queued", Help: "Webhooks that are waiting or have been given up, on one node.",
	}, []string{"state"})
	dropped = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_webhooks_dropped_total", Help: "Webhooks deleted unsent, after 14 days.",
	})
)

// KeepTidy calls Tidy until ctx ends. One node does so, whether or not any sends.
func (q *Queue) KeepTidy(ctx context.Context) {
	defer queued.Reset()
	var trouble periodic.Trouble
	periodic.Run(ctx, 15*time.Second, func() {
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		trouble.Report(ctx, "cannot tidy the webhooks' queue", q.Tidy(bounded))
	})
}

// Tidy measures the queue, and drops the events that are too old.
func (q *Queue) Tidy(ctx context.Context) error {
	var all, waiting int
	err := q.DB.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM webhooks), (SELECT count(*) FROM webhooks WHERE due > 0)`).Scan(&all, &waiting)
	if err != nil {
		return err
	}
	queued.WithLabelValues("waiting").Set(float64(waiting))
	queued.WithLabelValues("given_up").Set(float64(all - waiting))
	n, err := q.DB.InParts(ctx, `DELETE FROM webhooks WHERE id IN (SELECT id FROM webhooks WHERE id < $2 ORDER BY id LIMIT $1)`, firstID(q.Now().Add(-keepFor)))
	if dropped.Add(float64(n)); n > 0 {
		slog.Error("webhooks that were never taken have been dropped", "count", n)
	}
	return err
}
