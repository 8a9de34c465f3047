package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"tiffin/broker"
	"tiffin/ingest"
	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/certs"
	"tiffin/internal/history"
	"tiffin/internal/socket"
	"tiffin/ordersvc"
)

// A node is a running server.
type node struct {
	listeners listeners
	stores    *stores
	broker    *broker.Broker
	http      *http.Server
	draining  atomic.Bool

	drainTimeout time.Duration
	background   sync.WaitGroup
	undo         []func() error // in the order things were started
}

// startNode returns once the server is ready. It runs until stop is called, whatever becomes of ctx.
func startNode(ctx context.Context, c *serveCmd, tokens auth.Tokens) (*node, error) {
	n := &node{drainTimeout: c.DrainTimeout}
	if err := n.start(context.WithoutCancel(ctx), c, tokens); err != nil {
		return nil, errors.Join(err, n.release())
	}
	return n, nil
}

func (n *node) start(ctx context.Context, c *serveCmd, tokens auth.Tokens) (err error) {
	if n.stores, err = openStores(ctx, c.Identity.Data); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	n.undo = append(n.undo, n.stores.close, func() error { cancel(); n.background.Wait(); return nil })

	var secure *tls.Config
	if c.TLSCert != "" {
		if secure, err = certs.Watch(ctx, c.TLSCert, c.TLSKey); err != nil {
			return err
		}
	}
	if c.JWKSURL != "" {
		if tokens.Keys, err = auth.NewKeySet(ctx, c.JWKSURL); err != nil {
			return err
		}
	}
	orders := ordersvc.New(n.stores.db)
	if err := n.stores.rebuildIndex(ctx, orders); err != nil {
		return err
	}
	loops, err := socket.NewLoops()
	if err != nil {
		return err
	}
	n.undo = append(n.undo, func() error { loops.Close(); return nil })
	if n.listeners, err = listen(ctx, c); err != nil {
		return err
	}

	links := auth.Links{Secret: tokens.Secret, Base: strings.TrimSuffix(cmp.Or(c.PublicURL, n.listeners.url()), "/")}
	fixes := ingest.New(orders, n.stores.index, n.stores.journal)
	n.broker = broker.New(broker.Config{
		Tokens: tokens, Links: links, Orders: orders, Ingest: fixes, Index: n.stores.index,
		Limits: broker.Limits{
			PacketSize: c.MaxPacket, Subscriptions: c.MaxSubscriptions, Rate: c.MaxRate,
			ConnectWithin: c.ConnectTimeout, Connections: cmp.Or(c.MaxConnections, socket.Capacity()),
		},
	})
	orders.Listen(fixes.Changed)
	orders.Listen(n.broker.Changed)
	n.background.Go(func() { orders.Run(ctx) })
	n.background.Go(func() { fixes.Run(ctx) })

	routes := api.New(tokens)
	orders.Serve(routes, n.stores.index, links)
	fixes.Serve(routes)
	history.Serve(routes, n.stores.journal)
	routes.Mux.Handle("GET /mqtt", n.broker)
	routes.Mux.Handle("GET /metrics", promhttp.Handler())
	routes.Mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.Mux.HandleFunc("GET /readyz", n.ready)
	n.serve(routes, loops, secure)
	return nil
}

func (n *node) serve(routes http.Handler, loops *socket.Loops, secure *tls.Config) {
	n.http = &http.Server{
		Handler: routes, TLSConfig: secure.Clone(), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: 3 * time.Minute, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	for name, listener := range n.listeners {
		n.background.Go(func() {
			var err error
			switch name {
			case "mqtt":
				n.broker.ServeTCP(listener, loops)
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

func (n *node) ready(w http.ResponseWriter, r *http.Request) {
	switch {
	case n.draining.Load():
		api.Fail(http.StatusServiceUnavailable, "the server is draining").ServeHTTP(w, r)
	case n.stores.journal.Err() != nil:
		api.Fail(http.StatusServiceUnavailable, "the journal cannot be written").ServeHTTP(w, r)
	default:
		fmt.Fprintln(w, "ok")
	}
}

// stop drains: it takes no new work, finishes what it has, and closes the stores.
func (n *node) stop() error {
	n.draining.Store(true)
	ctx, cancel := context.WithTimeout(context.Background(), n.drainTimeout)
	defer cancel()
	n.listeners.close("mqtt", "mqtts")
	var drains sync.WaitGroup
	drains.Go(func() { n.broker.Drain(ctx) })
	if n.http.Shutdown(ctx) != nil {
		n.http.Close()
	}
	drains.Wait()
	return n.release()
}

func (n *node) release() (err error) {
	for _, undo := range slices.Backward(n.undo) {
		err = errors.Join(err, undo())
	}
	return err
}
