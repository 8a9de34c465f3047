package live

import (
	"context"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"tiffin/internal/wire"
)

// Memory is the embedded Index. The zero value is ready to use.
//
// Lock order: a shard's mu, then a rider's, then their grid's. Watchers are called with no lock held.
type Memory struct {
	shards [64]shard
	grids  [8]grid // each lists some of the riders, so that moves seldom wait for each other or for a search
}

type shard struct {
	mu     sync.RWMutex
	riders map[string]*rider
}

type rider struct {
	mu        sync.Mutex
	position  wire.Fix // TS is 0 while they have none
	reached   int64    // the newest ts that was moved to or forgotten
	shown     audience // the watchers whose order is listed
	duty      duty
	grid      *grid
	watchers  audience
	orders    []string
	version   int64
	id        string
	heard     int64   // when they were added, or their status last changed
	droppedBy *Memory // nil while they are in it
}

var seed = maphash.MakeSeed()

func (m *Memory) shard(id string) *shard {
	return &m.shards[maphash.String(seed, id)%uint64(len(m.shards))]
}

func (s *shard) find(id string) *rider {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.riders[id]
}

// rider adds one that is new.
func (m *Memory) rider(id string) *rider {
	s := m.shard(id)
	r := s.find(id)
	if r == nil {
		s.mu.Lock()
		if s.riders == nil {
			s.riders = map[string]*rider{}
		}
		if r = s.riders[id]; r == nil {
			r = &rider{id: id, grid: &m.grids[rand.N(len(m.grids))], heard: time.Now().UnixMilli()}
			s.riders[id] = r
			ridersHeld.Inc()
		}
		s.mu.Unlock()
	}
	return r
}

func (m *Memory) lock(id string) *rider {
	for {
		r := m.rider(id)
		if r.mu.Lock(); r.droppedBy == nil {
			return r
		}
		r.mu.Unlock()
	}
}

// square is where the grid lists the rider.
func (r *rider) square() square {
	if r.duty == offShift || r.position.TS == 0 {
		return nowhere
	}
	return squareAt(r.position.Place)
}

// place sets the position of a rider who is locked.
func (r *rider) place(position wire.Fix) {
	from := r.square()
	r.position = position
	r.grid.move(r, from, r.square())
}

// Move implements Index.
func (m *Memory) Move(id string, fix wire.Fix) { m.rider(id).Move(fix) }

// Mover implements Index.
func (m *Memory) Mover(id string) Mover { return m.rider(id) }

// Move implements Mover.
func (r *rider) Move(fix wire.Fix) {
	r.mu.Lock()
	if m := r.droppedBy; m != nil {
		r.mu.Unlock()
		m.Move(r.id, fix)
		return
	}
	if fix.TS <= r.reached {
		r.mu.Unlock()
		return
	}
	r.reached = fix.TS
	r.place(fix)
	shown := r.shown
	r.mu.Unlock()
	shown.tell(fix)
}

// Flush implements Index. No move ever waits.
func (m *Memory) Flush(context.Context) error { return nil }

// SetStatus implements Index.
func (m *Memory) SetStatus(_ context.Context, riders ...wire.Rider) error {
	for _, status := range riders {
		m.setStatus(status)
	}
	return nil
}

func (m *Memory) setStatus(status wire.Rider) {
	r := m.lock(status.ID)
	if status.Version <= r.version {
		r.mu.Unlock()
		return
	}
	admitted := r.watchers.of(status.Orders).only(func(w watch) bool { return !slices.Contains(r.orders, w.order) })
	from, position := r.square(), r.position
	r.version, r.duty, r.orders = status.Version, dutyOf(status), slices.Clone(status.Orders)
	r.shown, r.heard = r.watchers.of(r.orders), time.Now().UnixMilli()
	r.grid.move(r, from, r.square())
	r.mu.Unlock()
	admitted.tell(position)
}

// Forget implements Index.
func (m *Memory) Forget(_ context.Context, id string, through int64) error {
	r := m.lock(id)
	defer r.mu.Unlock()
	r.reached = max(r.reached, through)
	r.place(wire.Fix{})
	return nil
}

// Watch implements Index.
func (m *Memory) Watch(id, order string, w Watcher) {
	r := m.lock(id)
	r.watchers = r.watchers.with(watch{order, w})
	r.shown = r.watchers.of(r.orders)
	admitted, position := audience{{order, w}}.of(r.orders), r.position
	r.mu.Unlock()
	admitted.tell(position)
}

// Unwatch implements Index.
func (m *Memory) Unwatch(id string, w Watcher) {
	r := m.lock(id)
	defer r.mu.Unlock()
	r.watchers = r.watchers.without(w)
	r.shown = r.watchers.of(r.orders)
}
