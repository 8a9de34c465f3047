package tiffin

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"sync"

	"tiffin/mobile-sdk-go/internal/link"
)

// A CustomerListener hears about the orders that are watched.
type CustomerListener interface {
	// OnConnection says that the link came up, by "mqtt" or "websocket", or why it is down. The SDK keeps trying.
	OnConnection(online bool, detail string)
	// OnOrder gives the order on each connection and whenever it changes, and never an older version than before.
	OnOrder(order *Order)
	// OnPosition gives the rider's position, each newer than the one before.
	OnPosition(order string, position *Position)
	// OnETA says when the food is now expected.
	OnETA(order string, eta int64)
	// OnArrival says that the rider has reached the "pickup" or the "dropoff".
	OnArrival(order, near string, at int64)
	// OnProblem reports an order that cannot be watched.
	OnProblem(problem *Problem)
}

// A Customer watches orders. A restaurant's or an agent's token works too.
type Customer struct {
	listener CustomerListener
	app      callbacks
	link     *link.Link
	changed  chan struct{}

	mu      sync.Mutex
	watches map[string]*watch
}

// A watch is how far the app has seen an order. The next connection may be to a node that is a moment behind.
type watch struct {
	version, position int64
	behind            bool // the last state was older than version, and so are the estimates and arrivals that follow it
}

// NewCustomer connects in the background: it needs no network.
func NewCustomer(config *Config, tokens TokenSource, listener CustomerListener) (*Customer, error) {
	l, err := newLink(config, tokens)
	if err != nil {
		return nil, err
	}
	if listener == nil {
		return nil, errors.New("a CustomerListener is required")
	}
	c := &Customer{listener: listener, link: l, changed: make(chan struct{}, 1), watches: map[string]*watch{}}
	l.Serve, l.Receive = c.serve, c.receive
	l.Status = func(online bool, detail string) { c.app.post(func() { listener.OnConnection(online, detail) }) }
	l.Start()
	return c, nil
}

// Watch follows an order, from its present state until it ends or Unwatch is called.
func (c *Customer) Watch(order string) error {
	if err := checkID("an order's", order); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watches[order] == nil {
		c.watches[order] = new(watch)
		c.wake()
	}
	return nil
}

// Unwatch stops following an order.
func (c *Customer) Unwatch(order string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.watches, order)
	c.wake()
}

func (c *Customer) wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// serve keeps the session's subscriptions equal to the watches.
func (c *Customer) serve(s *link.Session) error {
	var subscribed map[string]*watch
	for {
		c.mu.Lock()
		wanted := maps.Clone(c.watches)
		c.mu.Unlock()
		for order := range subscribed {
			if wanted[order] == nil {
				if err := s.Unsubscribe("orders/" + order); err != nil {
					return err
				}
			}
		}
		for order, w := range wanted {
			if subscribed[order] == w {
				continue
			}
			if err := s.Subscribe("orders/" + order); errors.Is(err, link.ErrDenied) {
				c.Unwatch(order)
				c.app.post(func() {
					c.listener.OnProblem(&Problem{Kind: "watch", Code: "denied", Detail: err.Error(), Order: order})
				})
			} else if err != nil {
				return err
			}
		}
		subscribed = wanted
		select {
		case <-c.changed:
		case <-s.Context.Done():
			return nil
		}
	}
}

func (c *Customer) receive(topic string, payload []byte) {
	id := strings.TrimPrefix(topic, "orders/")
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.watches[id]
	if w == nil {
		return
	}
	switch kind := typeOf(payload); {
	case kind == "state":
		o := decodeOrder(payload)
		if w.behind = o.Version < w.version; !w.behind {
			if w.version = o.Version; o.Ended() {
				delete(c.watches, id)
			}
			c.app.post(func() { c.listener.OnOrder(o) })
		}
	case kind == "position":
		p := &Position{Accuracy: -1, Speed: -1, Bearing: -1}
		if json.Unmarshal(payload, p) == nil && p.Time > w.position {
			w.position = p.Time
			c.app.post(func() { c.listener.OnPosition(id, p) })
		}
	case kind == "eta" && !w.behind:
		c.app.post(func() { c.listener.OnETA(id, decode[struct{ ETA int64 }](payload).ETA) })
	case kind == "arrival" && !w.behind:
		arrival := decode[struct {
			Near string
			At   int64
		}](payload)
		c.app.post(func() { c.listener.OnArrival(id, arrival.Near, arrival.At) })
	}
}

// ServerTime is the time now by the server's clock, against which to show an ETA or a position's age.
func (c *Customer) ServerTime() int64 { return c.link.Clock.Server() }

// NetworkChanged connects afresh at once. Call it when the system reports a new default network.
func (c *Customer) NetworkChanged() { c.link.Restart() }

// Close disconnects.
func (c *Customer) Close() {
	c.link.Close()
	c.app.close()
}
