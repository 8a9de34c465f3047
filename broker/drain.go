package broker

import (
	"context"
	"maps"
	"slices"
	"time"
)

// slowestDrain is the longest gap between two connections' ends: a hundred clients a second are no storm.
const slowestDrain = 10 * time.Millisecond

// Drain refuses new connections, and ends the open ones evenly over a time, so that their clients don't all arrive at
// the other nodes at once. Each is served until its turn, and then gets the acknowledgements that it is owed. Once ctx
// ends, Drain waits no longer.
func (b *Broker) Drain(ctx context.Context, over time.Duration) {
	b.draining.Store(true)
	sessions, start := b.openSessions(), time.Now()
	gap := min(slowestDrain, over/time.Duration(max(1, len(sessions))))
	for i, s := range sessions {
		if ctx.Err() == nil {
			time.Sleep(time.Until(start.Add(time.Duration(i) * gap)))
		}
		s.leave()
	}
	for ; len(sessions) > 0 && ctx.Err() == nil; sessions = b.openSessions() {
		for _, s := range sessions {
			s.leave() // again, for one that was in the middle of a packet, or has only just been accepted
		}
		time.Sleep(20 * time.Millisecond)
	}
	for _, s := range sessions {
		s.end(shuttingDown)
	}
}

func (b *Broker) openSessions() []*session {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Keys(b.sessions))
}

// leave takes no more packets, and ends the session once it owes nothing.
func (s *session) leave() {
	if s.leaving.Store(true); s.unacknowledged() == 0 {
		s.end(shuttingDown)
	}
}
