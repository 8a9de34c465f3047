package broker

import (
	"context"
	"time"

	"tiffin/internal/auth"
)

// A client id is scoped to its token's subject, so borrowing one gains nothing and harms nobody.
type client struct {
	Role        auth.Role
	Subject, ID string
}

// An arrival tells the other nodes that a client has connected, which replaces any older connection of theirs.
type arrival struct {
	client
	At int64 // Unix nanoseconds
}

// admit lists a session under its client id, and returns the session here that it replaces.
func (b *Broker) admit(s *session) (replaced *session, refusal *farewell) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.draining.Load() {
		return nil, shuttingDown
	}
	// Only those who have logged in count, or strangers who say nothing could keep riders out. And a phone can always
	// take the place of its own dead connection.
	switch replaced = b.clients[s.client()]; {
	case replaced != nil:
	case len(b.clients) >= b.Limits.Connections:
		return nil, serverFull
	case b.greedy(s.who):
		return nil, overShare
	default:
		b.shares.add(s.who, 1)
	}
	b.clients[s.client()], s.admitted = s, time.Now().UnixNano()
	return replaced, nil
}

// announce does not wait, and may fail: an older connection that survives does no harm, and ends by its keep-alive.
func (b *Broker) announce(s *session) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		_ = b.arrivals.Tell(ctx, arrival{s.client(), s.admitted})
	}()
}

func (b *Broker) arrived(a arrival) (replacedOne bool) {
	b.mu.Lock()
	s := b.clients[a.client]
	b.mu.Unlock()
	if replacedOne = s != nil && s.admitted < a.At; replacedOne {
		s.end(replaced)
	}
	return replacedOne
}
