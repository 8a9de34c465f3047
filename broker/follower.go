package broker

import (
	"sync"
	"time"

	"tiffin/internal/wire"
)

// A position is held back, and replaced by any newer one, while its watcher is behind with reading, or while the rider
// is sending a backlog: a marker should catch up, not replay the ride.
const (
	behindAt   = 8 << 10       // bytes that the watcher has not taken
	backlogAge = 2 * 60 * 1000 // ms; older positions go out at most once per holdFor
	holdFor    = 250           // ms
)

// A follower sends one rider's positions to one subscription, never going back in time.
type follower struct {
	mu      sync.Mutex
	to      outlet
	from    int64 // the earliest ts that is still wanted
	until   int64 // and the latest
	sentAt  int64
	shownTo int64 // the ts of the last position sent
	held    *wire.Fix
	stopped bool
	rider   string
}

func follow(sub *subscription, rider string, from, until int64) *follower {
	f := &follower{to: sub.outlet, rider: rider, from: from, until: until}
	sub.session.broker.Index.Watch(rider, sub.topic.id, f)
	return f
}

// Moved implements live.Watcher.
func (f *follower) Moved(fix wire.Fix, message []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped || fix.TS < f.from || fix.TS > f.until {
		return
	}
	f.from = fix.TS + 1
	waiting := f.held != nil
	if waiting {
		positionsSkipped.Inc()
	}
	if f.offer(fix, message); f.held != nil && !waiting {
		time.AfterFunc(holdFor*time.Millisecond, f.retry)
	}
}

// offer sends a position, or holds it.
func (f *follower) offer(fix wire.Fix, message []byte) {
	now := time.Now().UnixMilli()
	if f.to.Behind() || now-fix.TS > backlogAge && now-f.sentAt < holdFor {
		f.held = new(fix)
		return
	}
	f.held, f.sentAt, f.shownTo = nil, now, fix.TS
	f.to.Send(message)
	positionsSent.Inc()
}

func (f *follower) retry() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped || f.held == nil {
		return
	}
	if f.offer(*f.held, f.held.AppendPosition(nil)); f.held != nil {
		time.AfterFunc(holdFor*time.Millisecond, f.retry)
	}
}

// stop returns the ts of the last position sent. None is sent after it.
func (f *follower) stop() int64 {
	f.to.session.broker.Index.Unwatch(f.rider, f)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = true
	return f.shownTo
}
