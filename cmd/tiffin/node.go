package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tiffin/broker"
	"tiffin/dispatch"
	"tiffin/eta"
	"tiffin/ingest"
	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/certs"
	"tiffin/internal/lease"
	"tiffin/internal/roads"
	"tiffin/internal/snap"
	"tiffin/internal/socket"
	"tiffin/internal/switches"
	"tiffin/internal/wire"
	"tiffin/ordersvc/catalog"
	"tiffin/ordersvc/checkout"
	"tiffin/ordersvc/ledger"
	"tiffin/ordersvc/payments"
	"tiffin/ordersvc/pricing"
)

// A node is a running server.
type node struct {
	config    *serveCmd
	listeners listeners
	stores    stores
	tokens    auth.Tokens
	links     auth.Links
	routes    *api.API
	switches  *switches.Board
	matcher   *snap.Matcher
	fixes     *ingest.Service
	broker    *broker.Broker
	roads     *roads.Router // set before any other feature is added
	ledger    *ledger.Ledger
	checkout  *checkout.Service
	payments  payments.Provider // nil without --payments
	catalog   *catalog.Catalog
	etas      *eta.Service
	dispatch  *dispatch.Dispatcher
	quotes    *pricing.Quotes
	hearers   []func(wire.Change)     // each is told of every change, and must not block
	jobs      []func(context.Context) // each runs from when all is wired until the node stops
	http      *http.Server
	draining  atomic.Bool

	background sync.WaitGroup
	undo       undoList
}

// A feature adds its routes, hearers and jobs to a node that is starting, and its part to the broker's config.
type feature func(context.Context, *broker.Config) error

// startNode returns once the server is ready. From then on it runs until stop is called, whatever becomes of ctx.
func startNode(ctx context.Context, c *serveCmd, tokens auth.Tokens) (*node, error) {
	paceCollector()
	n := &node{config: c, tokens: tokens}
	n.stores.undo = &n.undo
	err := n.stores.open(ctx, c.Identity.Data, &c.Stores)
	if err == nil {
		err = n.stores.checkSecret(ctx, tokens.Secret)
	}
	if err == nil {
		running, cancel := context.WithCancel(context.WithoutCancel(ctx))
		n.undo.add(func() error { cancel(); n.background.Wait(); return nil })
		detach := context.AfterFunc(ctx, cancel) // preparing roads can take minutes
		if err = n.start(running, c); !detach() && err == nil {
			return nil, errors.Join(ctx.Err(), n.stop())
		}
	}
	if err != nil {
		return nil, errors.Join(blameDisk(c.Identity.Data, err), n.undo.run())
	}
	return n, nil
}

func (n *node) start(ctx context.Context, c *serveCmd) (err error) {
	var secure *tls.Config
	if c.TLSCert != "" {
		if secure, err = certs.Watch(ctx, c.TLSCert, c.TLSKey); err != nil {
			return err
		}
		socket.TakeTurns(secure, c.ConnectTimeout)
	}
	if c.JWKSURL != "" {
		if n.tokens.Keys, err = auth.NewKeySet(ctx, c.JWKSURL); err != nil {
			return err
		}
	}
	loops, err := socket.NewLoops()
	if err != nil {
		return err
	}
	n.undo.add(func() error { loops.Close(); return nil })
	if n.listeners, err = listen(ctx, c); err != nil {
		return err
	}

	s := &n.stores
	n.links = auth.Links{Secret: n.tokens.Secret, Base: strings.TrimSuffix(cmp.Or(c.PublicURL, n.listeners.url()), "/")}
	n.routes, n.fixes = api.New(n.tokens), ingest.New(s.orders, s.index, s.journal, s.bus)
	routes, fixes := n.routes, n.fixes
	config := broker.Config{
		Tokens: n.tokens, Links: n.links, Orders: s.orders, Ingest: fixes, Index: s.index, Peers: s.bus, Loops: loops,
		Limits: broker.Limits{
			PacketSize: c.MaxPacket, Subscriptions: c.MaxSubscriptions, Rate: c.MaxRate,
			ConnectWithin: c.ConnectTimeout, Connections: cmp.Or(c.MaxConnections, socket.Capacity()),
		},
	}
	for _, add := range []feature{
		n.addSwitches, n.addShedding, n.addRoads, n.addHistory, n.addCatalog, n.addETAs, n.addLedger, n.addPayments,
		n.addCheckout, n.addPages, n.addSupport, n.addPhones, n.addDispatch, n.addRescue, n.addWebhooks, n.addSurge,
	} {
		if err := add(ctx, &config); err != nil {
			return err
		}
	}
	n.broker = broker.New(config)
	n.hearers = append(n.hearers, fixes.Changed, n.broker.Changed)
	n.work(ctx)

	s.orders.Serve(routes, s.index, n.links)
	fixes.Serve(routes, n.roads)
	if c.Stores.has("gateway") {
		routes.Mux.Handle("GET /mqtt", n.broker)
	}
	routes.Mux.Handle("GET /metrics", n.metrics())
	routes.Mux.HandleFunc("GET /healthz", healthy)
	routes.Mux.HandleFunc("GET /readyz", n.ready)
	n.serve(routes, secure)
	return nil
}

// work connects the parts to the news of changes, and starts what runs by itself.
func (n *node) work(ctx context.Context) {
	s, flags := &n.stores, &n.config.Stores
	hear := func(change wire.Change) {
		for _, tell := range n.hearers {
			tell(change)
		}
	}
	s.orders.Announce = announcer(s, hear)
	if s.bus != nil {
		n.background.Go(s.bus.Start(ctx))
	}
	var publish func(context.Context, []wire.Change) error
	if s.kafka != nil {
		publish = s.kafka.Publish
		n.background.Go(func() { s.kafka.Follow(ctx, hear) })
	}
	for name, ping := range s.pings {
		n.background.Go(func() { watchStore(ctx, name, ping) })
	}
	for _, job := range append(n.jobs, n.fixes.Run, s.dropQuietRiders) {
		n.background.Go(func() { job(ctx) })
	}
	if flags.has("orders") {
		relay := func(ctx context.Context, l lease.Lease) { s.orders.Relay(ctx, l, publish) }
		n.background.Go(func() { lease.Hold(ctx, s.db, "outbox", relay) })
	}
}

// stop drains: it takes no new connections, finishes what it has, and closes the stores.
func (n *node) stop() error {
	n.draining.Store(true)
	var over time.Duration // a server that is alone has nowhere to send its clients
	if n.config.Stores.cluster() {
		over = n.config.DrainOver
	}
	n.listeners.close("mqtt", "mqtts")
	n.http.SetKeepAlivesEnabled(false)
	ctx, cancel := context.WithTimeout(context.Background(), over+n.config.DrainTimeout)
	defer cancel()
	n.broker.Drain(ctx, over)
	if n.http.Shutdown(ctx) != nil {
		n.http.Close()
	}
	return n.undo.run()
}
