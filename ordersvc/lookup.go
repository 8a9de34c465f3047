package ordersvc

import (
	"context"
	"sync"

	"tiffin/internal/wire"
)

// lookups gathers reads of single riders into one query at a time. They come in thousands when phones reconnect, and
// from phones that go on sending after their shift.
type lookups struct {
	mu      sync.Mutex
	next    *lookup
	running bool
}

type lookup struct {
	ids    []string
	done   chan struct{}
	riders []wire.Rider
	err    error
}

// Rider returns a rider as they are at some time during the call; their version is 0 if there is none.
func (s *Service) Rider(ctx context.Context, id string) (wire.Rider, error) {
	l := &s.lookups
	l.mu.Lock()
	if l.next == nil {
		l.next = &lookup{done: make(chan struct{})}
	}
	joined, i := l.next, len(l.next.ids)
	if joined.ids = append(joined.ids, id); !l.running {
		l.running = true
		go s.lookUp()
	}
	l.mu.Unlock()
	select {
	case <-ctx.Done():
		return wire.Rider{}, ctx.Err()
	case <-joined.done:
	}
	if joined.err != nil {
		return wire.Rider{}, joined.err
	}
	return joined.riders[i], nil
}

func (s *Service) lookUp() {
	for l := &s.lookups; ; {
		l.mu.Lock()
		taken := l.next
		l.next, l.running = nil, taken != nil
		l.mu.Unlock()
		if taken == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		taken.riders, taken.err = s.Riders(ctx, taken.ids)
		cancel()
		close(taken.done)
	}
}
