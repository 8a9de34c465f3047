// Package ingest is a fix's way into the server: it is decoded, judged, shown and recorded. It knows no MQTT.
package ingest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tiffin/internal/journal"
	"tiffin/internal/live"
	"tiffin/internal/peers"
	"tiffin/internal/periodic"
	"tiffin/internal/snap"
	"tiffin/internal/wire"
)

// A Roster knows riders' shifts and orders.
type Roster interface {
	Rider(ctx context.Context, id string) (wire.Rider, error)
}

// Service takes fixes in. It keeps a Track for each rider it has lately heard from.
type Service struct {
	Matcher  *snap.Matcher // nil without roads; set before the service is used
	Snapping func() bool   // if set, the matcher is used only while it holds

	roster  Roster
	index   live.Index
	journal journal.Journal
	alone   bool // there are no other nodes
	slowed  atomic.Bool

	contacts peers.Subject[string, *contact]
	erasures peers.Subject[string, bool]

	mu     sync.RWMutex // taken before any track's
	tracks map[string]*Track
}

// New makes the service. It must be told of every change, through Changed.
func New(roster Roster, index live.Index, j journal.Journal, bus *peers.Bus) *Service {
	s := &Service{roster: roster, index: index, journal: j, alone: bus == nil, tracks: map[string]*Track{}}
	s.contacts = bus.Handle("contact", s.contactOf)
	s.erasures = bus.Handle("erasure", s.dropTrail)
	return s
}

// A Track is what is held in memory to judge one rider's fixes, and to explain them. It lasts while the rider is
// connected or paced, and for forgetAfter since it was last handed out.
type Track struct {
	service *Service
	id      string
	mover   live.Mover

	mu      sync.Mutex
	rider   wire.Rider
	trail   trail
	road    *snap.Trail
	loaded  bool
	used    time.Time
	contact contact
	pacers  []*Pacer
}

// Rider is whose track it is.
func (t *Track) Rider() string { return t.id }

const forgetAfter = time.Hour

// Loaded returns the rider's track if that needs no waiting, or else nil.
func (s *Service) Loaded(rider string) (loaded *Track) {
	s.visit(rider, func(t *Track) {
		if t.loaded {
			loaded, t.used = t, time.Now()
		}
	})
	return loaded
}

// Load returns the rider's track, with their shifts and with their position, which another node may have moved.
func (s *Service) Load(ctx context.Context, rider string) (*Track, error) {
	t := s.Loaded(rider)
	if t == nil {
		t = s.add(rider) // before the roster is read, so that it misses no change in between
		if err := t.readShifts(ctx); err != nil && !t.assumeShift(ctx) {
			return nil, err
		}
	}
	// Fixes must be stored even while the index is away. It moves only forward, whatever their verdicts were.
	ctx, cancel := context.WithTimeout(ctx, indexWait)
	defer cancel()
	position, _ := s.index.Position(ctx, t.id)
	t.mu.Lock()
	defer t.mu.Unlock()
	if position != nil {
		t.adopt(*position)
	}
	t.loaded = true
	return t, nil
}

// adopt takes the live index's position, if it is newer. It is called under mu.
func (t *Track) adopt(position wire.Fix) {
	if own := t.trail.position(); own == nil || position.TS > own.TS {
		t.trail.live = t.trail.live[:0]
		remember(&t.trail.live, position)
		t.pace()
	}
}

const indexWait, rosterWait = time.Second, 7 * time.Second

func (s *Service) add(rider string) *Track {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tracks[rider]
	if t == nil {
		t = &Track{service: s, id: strings.Clone(rider)} // rider may be part of a socket's buffer
		s.tracks[t.id], t.mover = t, s.index.Mover(t.id)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used = time.Now()
	return t
}

// visit calls f with the rider's track locked, if this node has one.
func (s *Service) visit(rider string, f func(*Track)) (found bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.tracks[rider]
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		f(t)
	}
	return t != nil
}

func (t *Track) readShifts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, rosterWait)
	defer cancel()
	rider, err := t.service.roster.Rider(ctx, t.id)
	if err != nil {
		return fmt.Errorf("reading a rider's shifts: %w", err)
	}
	t.service.Changed(wire.Change{Riders: []wire.Rider{rider}})
	return nil
}

// assumeShift stands in for a roster that is away, if the live index has the rider on shift: that covers the fixes
// they take from now on. Any real version of the rider replaces it.
func (t *Track) assumeShift(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, indexWait)
	defer cancel()
	if onShift, err := t.service.index.OnShift(ctx, t.id); err != nil || !onShift {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rider.Version == 0 {
		t.rider.Shifts = []wire.Shift{{Start: time.Now().UnixMilli() + wire.ShiftGrace - wire.FreshFor}}
	}
	return true
}

// Changed brings tracks up to date with riders' shifts.
func (s *Service) Changed(change wire.Change) {
	for _, rider := range change.Riders {
		s.visit(rider.ID, func(t *Track) {
			if rider.Version > t.rider.Version {
				t.rider = rider
				t.pace()
			}
		})
	}
}

// Forget drops a rider's position up to a ts, and the recent fixes that any node holds to judge their next.
func (s *Service) Forget(ctx context.Context, rider string, through int64) error {
	if err := s.index.Forget(ctx, rider, through); err != nil {
		return err
	}
	_, err := s.erasures.Ask(ctx, rider)
	return err
}

func (s *Service) dropTrail(rider string) bool {
	return s.visit(rider, func(t *Track) { t.trail, t.road = trail{}, nil })
}

// Run keeps tracks current, and forgets idle ones, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	if !s.alone {
		running.Go(func() { periodic.Run(ctx, catchUpEvery, func() { s.catchUp(ctx) }) })
	}
	periodic.Run(ctx, forgetAfter/6, s.forgetIdle)
	running.Wait()
}

func (s *Service) forgetIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, t := range s.tracks {
		t.mu.Lock()
		if t.contact.Connections == 0 && len(t.pacers) == 0 && time.Since(t.used) > forgetAfter {
			delete(s.tracks, id)
		}
		t.mu.Unlock()
	}
}
