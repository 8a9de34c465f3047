package archive

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	lagSeconds = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tiffin_archive_lag_seconds", Help: "How long ago the journal shard furthest behind was last archived to its end.",
	})
	archivedFixes = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_archive_fixes_total", Help: "Fixes moved out of the journal, repeats included.",
	})
	writtenBytes = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_archive_written_bytes_total", Help: "Bytes of the files written, by archiving, merging and erasure.",
	})
	failures = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "tiffin_archive_failures_total", Help: "Jobs that failed, and will be tried again: archive, trim or tidy.",
	}, []string{"job"})
)
