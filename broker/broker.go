// Package broker speaks MQTT 3.1, 3.1.1 and 5: it says who a connection is, which topics it may use, and what it is
// sent. Connections carry no stored session; each subscription starts from a snapshot instead.
//
// Lock order: a subscription's mu, a follower's mu, a session's mu. Nothing is locked under the broker's or the hub's.
package broker

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"tiffin/ingest"
	"tiffin/internal/auth"
	"tiffin/internal/live"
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
	Tokens auth.Tokens
	Links  auth.Links
	Orders Orders
	Ingest *ingest.Service
	Index  live.Index
	Limits Limits
}

// storeTimeout is how long a packet may wait for a store, or for keys.
const storeTimeout = 10 * time.Second

// A Broker serves MQTT connections. It must be told of every change, through Changed.
type Broker struct {
	Config
	hub      hub
	draining atomic.Bool

	mu       sync.Mutex
	sessions map[*session]struct{}
	clients  map[client]*session
}

// A client id is scoped to its token's subject, so borrowing one gains nothing and harms nobody.
type client struct {
	role        auth.Role
	subject, id string
}

// New makes a broker.
func New(config Config) *Broker {
	return &Broker{
		Config: config, hub: hub{subscriptions: map[topic][]*subscription{}},
		sessions: map[*session]struct{}{}, clients: map[client]*session{},
	}
}

// ServeTCP serves the listener's connections on loops, until it is closed.
func (b *Broker) ServeTCP(listener net.Listener, loops *socket.Loops) {
	socket.Accept(listener, func(conn *net.TCPConn) { loops.Serve(conn, b.open) })
}

// ServeTLS serves the listener's connections over TLS, until it is closed.
func (b *Broker) ServeTLS(listener net.Listener, config *tls.Config) {
	config = config.Clone()
	config.NextProtos = nil // whatever a client calls MQTT, it gets it
	socket.Accept(listener, func(conn *net.TCPConn) { go b.ServeConn(tls.Server(conn, config)) })
}

// ServeConn serves one connection, until it is closed.
func (b *Broker) ServeConn(conn net.Conn) { socket.Stream(conn, b.open) }

// ServeHTTP serves MQTT over WebSocket.
func (b *Broker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Any origin may connect: what grants access is the token in CONNECT, which a browser never sends by itself.
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mqtt", "mqttv3.1"}, InsecureSkipVerify: true})
	if err == nil {
		go b.ServeConn(websocket.NetConn(context.Background(), ws, websocket.MessageBinary))
	}
}

func (b *Broker) open(conn socket.Conn) socket.Handler {
	s := newSession(b, conn)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sessions[s] = struct{}{}
	connections.Inc()
	return s
}

// admit lists a session under its client id, and returns the session that it replaces.
func (b *Broker) admit(s *session) (replaced *session, refusal *farewell) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.draining.Load() {
		return nil, shuttingDown
	}
	// Only those who have logged in count, or strangers who say nothing could keep riders out. And a phone can always
	// take the place of its own dead connection.
	if replaced = b.clients[s.client()]; replaced == nil && len(b.clients) >= b.Limits.Connections {
		return nil, serverFull
	}
	b.clients[s.client()] = s
	return replaced, nil
}

func (b *Broker) forget(s *session) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.sessions, s)
	if b.clients[s.client()] == s {
		delete(b.clients, s.client())
	}
	connections.Dec()
}

// Drain takes no more packets, lets the acknowledgements that are due go out, and closes every connection. Once ctx
// ends it waits no longer.
func (b *Broker) Drain(ctx context.Context) {
	b.draining.Store(true)
	for {
		b.mu.Lock()
		sessions := slices.Collect(maps.Keys(b.sessions))
		b.mu.Unlock()
		late := ctx.Err() != nil
		for _, s := range sessions {
			if late || s.unacknowledged() == 0 {
				s.end(shuttingDown)
			}
		}
		if late || len(sessions) == 0 {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
