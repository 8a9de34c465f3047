package journal

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	commitSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "tiffin_journal_commit_seconds", Help: "Time to make a write durable: each group commit, or a sample of Kafka's records.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 14),
	})
	writeFailures = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_journal_failures_total", Help: "Writes that failed, and will be tried again.",
	})
	pendingFixes = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tiffin_journal_pending_fixes", Help: "Fixes in memory that are not durable yet.",
	})
	turnedAway = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_journal_dropped_fixes_total", Help: "Fixes that found the journal's buffer full. None was acknowledged.",
	})
)
