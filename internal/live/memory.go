package live

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"

	"tiffin/internal/wire"
)

// Memory is the embedded Index. The zero value is ready to use.
//
// Lock order: a rider's mu, then the grid's. Watchers are called with no lock held.
type Memory struct {
	shards [64]shard
	grid   grid
}

type shard struct {
	mu     sync.RWMutex
	riders map[string]*rider
}

type rider struct {
	mu            sync.Mutex
	position      wire.Fix  // TS is 0 until they have one
	watchers      []Watcher // replaced, never changed in place
	version       int64
	onShift, free bool
	id            string
}

var (
	seed     = maphash.MakeSeed()
	messages = sync.Pool{New: func() any { return new([]byte) }}
)

func (m *Memory) shard(id string) *shard {
	return &m.shards[maphash.String(seed, id)%uint64(len(m.shards))]
}

func (s *shard) find(id string) *rider {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.riders[id]
}

// lock returns the rider, locked, adding one that is new.
func (m *Memory) lock(id string) *rider {
	s := m.shard(id)
	r := s.find(id)
	if r == nil {
		s.mu.Lock()
		if s.riders == nil {
			s.riders = map[string]*rider{}
		}
		if r = s.riders[id]; r == nil {
			r = &rider{id: id}
			s.riders[id] = r
		}
		s.mu.Unlock()
	}
	r.mu.Lock()
	return r
}

// cell is where the grid lists the rider.
func (r *rider) cell() cell {
	if !r.onShift || r.position.TS == 0 {
		return nowhere
	}
	return cellAt(r.position.Place)
}

// Move implements Index.
func (m *Memory) Move(id string, fix wire.Fix) {
	r := m.lock(id)
	if fix.TS <= r.position.TS {
		r.mu.Unlock()
		return
	}
	from := r.cell()
	r.position = fix
	m.grid.move(r, from, r.cell())
	watchers := r.watchers
	r.mu.Unlock()
	tell(fix, watchers...)
}

func tell(fix wire.Fix, watchers ...Watcher) {
	if len(watchers) == 0 {
		return
	}
	message := messages.Get().(*[]byte)
	*message = fix.AppendPosition((*message)[:0])
	for _, w := range watchers {
		w.Moved(fix, *message)
	}
	messages.Put(message)
}

// SetStatus implements Index.
func (m *Memory) SetStatus(status wire.Rider) {
	r := m.lock(status.ID)
	defer r.mu.Unlock()
	if status.Version > r.version {
		from := r.cell()
		r.version, r.onShift, r.free = status.Version, status.OnShift(), status.Free()
		m.grid.move(r, from, r.cell())
	}
}

// Position implements Index.
func (m *Memory) Position(_ context.Context, id string) (*wire.Fix, error) {
	r := m.shard(id).find(id)
	if r == nil {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.position.TS == 0 {
		return nil, nil
	}
	return new(r.position), nil
}

// Watch implements Index.
func (m *Memory) Watch(id string, w Watcher) {
	r := m.lock(id)
	r.watchers = append(slices.Clip(r.watchers), w)
	position := r.position
	r.mu.Unlock()
	if position.TS != 0 {
		tell(position, w)
	}
}

// Unwatch implements Index.
func (m *Memory) Unwatch(id string, w Watcher) {
	r := m.lock(id)
	defer r.mu.Unlock()
	r.watchers = slices.DeleteFunc(slices.Clone(r.watchers), func(other Watcher) bool { return other == w })
}
