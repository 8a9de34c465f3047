package broker

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
)

var (
	connections = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tiffin_mqtt_connections", Help: "Open MQTT connections.",
	})
	subscriptions = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tiffin_mqtt_subscriptions", Help: "Subscriptions in force.",
	})
	disconnects = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "tiffin_mqtt_disconnects_total", Help: "Connections that ended or were refused, by reason.",
	}, []string{"reason"})
	denials = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "tiffin_mqtt_denials_total", Help: "Publishes and subscriptions that were refused.",
	}, []string{"packet"})
	throttles = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_mqtt_throttles_total", Help: "Times that reading a connection paused, for its rate or its unacknowledged messages.",
	})
	positionsSent = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_positions_sent_total", Help: "Positions sent to watchers.",
	})
	positionsSkipped = promauto.NewCounter(prometheus.CounterOpts{
		Name: "tiffin_positions_skipped_total", Help: "Positions that a newer one replaced before a watcher was sent them.",
	})
)

var complaints = rate.Sometimes{Interval: 10 * time.Second}

// complain logs a store's failure, which thousands of connections may meet at once.
func complain(what string, err error) { complaints.Do(func() { slog.Error(what, "error", err) }) }
