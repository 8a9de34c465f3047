package basemap

import (
	"context"
	"sync"
)

const (
	mostWaiting = 512
	screenful   = 32 // what one caller may have waiting, once the queue is half full
)

// A queue gives turns to its callers in rotation, however many requests each has waiting.
type queue struct {
	turn chan struct{}

	mu      sync.Mutex
	waiting int
	lanes   map[string]*lane
}

// A lane is one caller's requests, of which only the first competes for the turn.
type lane struct {
	first   chan struct{}
	waiting int
}

// inTurn runs work alone, or returns errBusy.
func (q *queue) inTurn(ctx context.Context, caller string, work func() error) error {
	l := q.join(caller)
	if l == nil {
		return errBusy
	}
	defer q.leave(caller, l)
	for _, gate := range []chan struct{}{l.first, q.turn} {
		select {
		case gate <- struct{}{}:
			defer func() { <-gate }()
		case <-ctx.Done():
			return errBusy
		}
	}
	return work()
}

func (q *queue) join(caller string) *lane {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[caller]
	if l == nil {
		l = &lane{first: make(chan struct{}, 1)}
	}
	if q.waiting >= mostWaiting || q.waiting >= mostWaiting/2 && l.waiting >= screenful {
		return nil
	}
	q.lanes[caller], q.waiting, l.waiting = l, q.waiting+1, l.waiting+1
	return l
}

func (q *queue) leave(caller string, l *lane) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting, l.waiting = q.waiting-1, l.waiting-1; l.waiting == 0 {
		delete(q.lanes, caller)
	}
}
