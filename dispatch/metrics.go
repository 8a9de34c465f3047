package dispatch

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	roundSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "tiffin_dispatch_round_seconds", Help: "Time from the start of a survey until one region's offers are sent.",
	})
	failures = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_dispatch_failures_total", Help: "Surveys and rounds that failed, and were left to the next.",
	})
	waitingOrders = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tiffin_dispatch_waiting_orders", Help: "Orders that need a rider within the hour. Every dispatcher counts them all.",
	})
	offersMade = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_offers_made_total", Help: "Offers sent to riders.",
	})
	offersClosed = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "tiffin_offers_closed_total", Help: "Offers that have ended, by outcome.",
	}, []string{"outcome"})
	forfeits = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tiffin_dispatch_forfeited_orders", Help: "Orders that are on offer to others because their rider is silent or off shift.",
	})
)
