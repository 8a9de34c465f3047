package main

import (
	"net"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"tiffin/internal/api"
)

// metrics tell how the business is doing, so on a public port they are for staff. A caller's address earns nothing: it
// may be a proxy's. One with no token gets a single series, on which an alert can say why the rest are missing.
func (n *node) metrics() http.HandlerFunc {
	const rule = "metrics need an agent's or a service's token, except at --metrics"
	public := prometheus.NewRegistry()
	promauto.With(public).NewGauge(prometheus.GaugeOpts{Name: "tiffin_metrics_withheld", Help: "The other " + rule + "."}).Set(1)
	all, none := promhttp.Handler(), promhttp.HandlerFor(public, promhttp.HandlerOpts{})
	return func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		switch who, err := n.tokens.Verify(r.Context(), token); {
		case token == "":
			none.ServeHTTP(w, r)
		case err == nil && who.IsStaff():
			all.ServeHTTP(w, r)
		default:
			api.Fail(http.StatusForbidden, rule).ServeHTTP(w, r)
		}
	}
}

// serveMetrics serves --metrics, with no token, until the node stops.
func (n *node) serveMetrics(listener net.Listener) {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	server := &http.Server{Handler: mux, ReadTimeout: n.http.ReadHeaderTimeout, WriteTimeout: n.http.WriteTimeout, IdleTimeout: n.http.IdleTimeout}
	n.undo.add(server.Close)
	n.background.Go(func() { _ = server.Serve(listener) }) // it ends by being closed
}
