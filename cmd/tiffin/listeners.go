package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"tiffin/internal/shed"
	"tiffin/internal/socket"
)

// listeners are the open ones, by the name of their flag.
type listeners map[string]net.Listener

// addresses are the listeners' flags, by name.
func (c *serveCmd) addresses() map[string]string {
	return map[string]string{"mqtt": c.MQTT, "mqtts": c.MQTTS, "http": c.HTTP, "https": c.HTTPS, "metrics": c.Metrics}
}

func listen(ctx context.Context, c *serveCmd) (listeners, error) {
	open := listeners{}
	for name, address := range c.addresses() {
		if address == "" || strings.HasPrefix(name, "mqtt") && !c.Stores.has("gateway") {
			continue
		}
		listener, err := socket.Listen(ctx, address)
		if err != nil {
			open.close("mqtt", "mqtts", "http", "https", "metrics")
			return nil, fmt.Errorf("--%s: %w", name, err)
		}
		if len(c.ProxyFrom) > 0 && name != "metrics" {
			listener = socket.BehindProxy(listener, c.ProxyFrom)
		}
		open[name] = listener
	}
	return open, nil
}

func (ls listeners) close(names ...string) {
	for _, name := range names {
		if ls[name] != nil {
			ls[name].Close()
		}
	}
}

// addresses are attributes for the log.
func (ls listeners) addresses() (attributes []any) {
	for _, name := range slices.Sorted(maps.Keys(ls)) {
		attributes = append(attributes, name, ls[name].Addr().String())
	}
	return attributes
}

// api is the listener that links name, and its scheme.
func (ls listeners) api() (scheme string, at netip.AddrPort) {
	if scheme = "https"; ls[scheme] == nil {
		scheme = "http"
	}
	at, _ = netip.ParseAddrPort(ls[scheme].Addr().String()) // it is a TCP listener's
	return scheme, at
}

// everywhere says that the API is on every interface, so that its address names no host.
func (ls listeners) everywhere() bool {
	_, at := ls.api()
	return at.Addr().IsUnspecified()
}

// url is where the API is served.
func (ls listeners) url() string {
	scheme, at := ls.api()
	if ls.everywhere() {
		return fmt.Sprintf("%s://localhost:%d", scheme, at.Port())
	}
	return scheme + "://" + at.String()
}

// serve starts to answer on every listener.
func (n *node) serve(routes http.Handler, secure *tls.Config) {
	n.http = &http.Server{
		Handler: routes, TLSConfig: secure.Clone(), MaxHeaderBytes: 64 << 10, ConnState: shed.Connections(n.config.MaxHTTPConnections),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: 3 * time.Minute, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	for name, listener := range n.listeners {
		if name == "metrics" {
			n.serveMetrics(listener)
			continue
		}
		n.background.Go(func() {
			var err error
			switch name {
			case "mqtt":
				n.broker.ServeTCP(listener)
			case "mqtts":
				n.broker.ServeTLS(listener, secure)
			case "http":
				err = n.http.Serve(listener)
			case "https":
				err = n.http.ServeTLS(listener, "", "")
			}
			if err != nil && !errors.Is(err, http.ErrServerClosed) {
				slog.Error("a listener has stopped", "flag", name, "error", err)
			}
		})
	}
}
