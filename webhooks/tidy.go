package webhooks

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tiffin/internal/database"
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
		Name: "tiffin_webhooks_dropped_total", Help: "Webhooks deleted unsent, because they were too old or too many.",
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

// Tidy measures the queue, and drops its oldest events if they are too old or too many.
func (q *Queue) Tidy(ctx context.Context) error {
	var all, waiting, old int
	err := q.DB.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM webhooks), (SELECT count(*) FROM webhooks WHERE due > 0),
		(SELECT count(*) FROM webhooks WHERE id < $1)`, firstID(q.Now().Add(-keepFor))).Scan(&all, &waiting, &old)
	if err != nil {
		return err
	}
	queued.WithLabelValues("waiting").Set(float64(waiting))
	queued.WithLabelValues("given_up").Set(float64(all - waiting))
	excess := max(old, all-q.Keep)
	if excess == 0 {
		return nil
	}
	// The line is drawn once, so that what is sent meanwhile does not put younger events behind it.
	last, err := database.Column[string](q.DB.QueryRowContext(ctx, `SELECT coalesce(max(id), '') FROM (SELECT id FROM webhooks ORDER BY id LIMIT $1) AS oldest`, excess))
	if err != nil {
		return err
	}
	n, err := q.DB.InParts(ctx, `DELETE FROM webhooks WHERE id IN (SELECT id FROM webhooks WHERE id <= $2 ORDER BY id LIMIT $1)`, last)
	dropped.Add(float64(n))
	slog.Error("webhooks that were never taken have been dropped", "count", n)
	return err
}
