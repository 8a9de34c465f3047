// Package broker speaks MQTT 3.1, 3.1.1 and 5: it says who a connection is, which topics it may use, and what it is
// sent. Connections carry no stored session; each subscription starts from a snapshot instead.
//
// Lock order: a subscription's mu, a follower's or an ingest track's mu, a session's mu. Nothing is locked
// under the broker's or the hub's.
package broker

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"tiffin/ingest"
	"tiffin/internal/auth"
	"tiffin/internal/devices"
	"tiffin/internal/live"
	"tiffin/internal/peers"
	"tiffin/internal/socket"
	"tiffin/internal/wire"
)

// Orders gives subscriptions their snapshots.
type Orders interface {
	Order(ctx context.Context, id string) (wire.Order, error)
	CarriedBy(ctx context.Context, rider string) ([]wire.Order, error)
	CookedBy(ctx context.Context, restaurant string) ([]wire.Order, error)
}

// Limits bound what one connection, and all of them, can cost.
type Limits struct {
	PacketSize    int           // bytes
	Subscriptions int           // on one connection
	Rate          int           // packets, and KiB, a second on one connection; ten seconds' worth may come at once
	ConnectWithin time.Duration // from accepting a connection to its CONNECT
	Connections   int
}

// Config is what a broker is built on.
type Config struct {
	Tokens  auth.Tokens
	Links   auth.Links
	Devices *devices.Registry
	Orders  Orders
	Ingest  *ingest.Service
	Index   live.Index
	Peers   *peers.Bus
	Cells   wire.Source // of the live map
	Offers  wire.Source // for riders' inboxes
	Loops   *socket.Loops
	Limits  Limits
}

// storeTimeout is how long a packet may wait for a store, or for keys.
const storeTimeout = 10 * time.Second

// A Broker serves MQTT connections. It must be told of every change, through Changed.
type Broker struct {
	Config
	hub      hub
	arrivals peers.Subject[arrival, bool]
	draining atomic.Bool
	lobby    *lobby

	mu       sync.Mutex
	sessions map[*session]struct{}
	clients  map[client]*session
	shares   shares // of clients
}

// New makes a broker.
func New(config Config) *Broker {
	b := &Broker{
		Config: config, hub: hub{subscriptions: map[topic][]*subscription{}},
		sessions: map[*session]struct{}{}, clients: map[client]*session{}, lobby: newLobby(socket.Capacity()),
	}
	b.arrivals = b.Peers.Handle("arrival", b.arrived)
	return b
}

// ServeTCP serves the listener's connections, until it is closed.
func (b *Broker) ServeTCP(listener net.Listener) {
	socket.Accept(listener, func(conn net.Conn) { b.Loops.Serve(conn, b.opener(conn.RemoteAddr().String())) })
}

// ServeTLS serves the listener's connections over TLS, until it is closed.
func (b *Broker) ServeTLS(listener net.Listener, config *tls.Config) {
	config = config.Clone()
	config.NextProtos = nil // whatever a client calls MQTT, it gets it
	socket.Accept(listener, func(conn net.Conn) {
		b.await(conn, func() { conn.Close() })
		go func() {
			defer b.lobby.leave(conn)
			b.Loops.ServeTLS(conn, config, b.Limits.ConnectWithin, b.opener(conn.RemoteAddr().String()))
		}()
	})
}

// ServeHTTP serves MQTT over WebSocket. Any origin may connect: what grants access is the token in CONNECT, which a
// browser never sends by itself.
func (b *Broker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.Loops.ServeWebSocket(w, r, []string{"mqtt", "mqttv3.1"}, b.opener(r.RemoteAddr))
}

func (b *Broker) opener(remote string) socket.Opener {
	return func(conn socket.Conn) socket.Handler {
		s := newSession(b, conn)
		s.address = socket.Address(remote)
		b.await(s, func() { s.end(crowdedOut) })
		b.mu.Lock()
		defer b.mu.Unlock()
		b.sessions[s] = struct{}{}
		connections.Inc()
		return s
	}
}

func (b *Broker) forget(s *session) {
	b.lobby.leave(s)
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.sessions, s)
	if b.clients[s.client()] == s {
		delete(b.clients, s.client())
		b.shares.add(s.who, -1)
	}
	connections.Dec()
}
