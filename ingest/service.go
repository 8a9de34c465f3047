// Package ingest is a fix's way into the server: it is decoded, judged, shown and recorded. It knows no MQTT.
package ingest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"tiffin/internal/journal"
	"tiffin/internal/live"
	"tiffin/internal/wire"
)

// A Roster knows riders' shifts and orders.
type Roster interface {
	Rider(ctx context.Context, id string) (wire.Rider, error)
}

// Service takes fixes in. It keeps a Track for each rider it has lately heard from.
type Service struct {
	roster  Roster
	index   live.Index
	journal journal.Journal

	mu     sync.RWMutex // taken before any track's
	tracks map[string]*Track
}

// New makes the service. It must be told of every change, through Changed.
func New(roster Roster, index live.Index, j journal.Journal) *Service {
	return &Service{roster: roster, index: index, journal: j, tracks: map[string]*Track{}}
}

// A Track is what is held in memory to judge one rider's fixes, and to explain them. It lasts while the rider is
// connected, and for forgetAfter since it was last handed out.
type Track struct {
	service *Service
	id      string

	mu      sync.Mutex
	rider   wire.Rider
	trail   trail
	heard   int64 // when a message last came
	loaded  bool
	used    time.Time
	contact contact
}

const forgetAfter = time.Hour

// Loaded returns the rider's track if that needs no waiting, or else nil.
func (s *Service) Loaded(rider string) *Track {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.tracks[rider]
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded {
		return nil
	}
	t.used = time.Now()
	return t
}

// Load returns the rider's track, reading their shifts and position first if need be.
func (s *Service) Load(ctx context.Context, rider string) (*Track, error) {
	if t := s.Loaded(rider); t != nil {
		return t, nil
	}
	// The track is listed before the roster is read, so that it misses no change in between.
	s.mu.Lock()
	t := s.tracks[rider]
	if t == nil {
		t = &Track{service: s, id: strings.Clone(rider)} // rider may be part of a socket's buffer
		s.tracks[t.id] = t
	}
	t.mu.Lock()
	t.used = time.Now()
	t.mu.Unlock()
	s.mu.Unlock()

	status, err := s.roster.Rider(ctx, t.id)
	if err != nil {
		return nil, fmt.Errorf("reading a rider's shifts: %w", err)
	}
	position, err := s.index.Position(ctx, t.id)
	if err != nil {
		return nil, fmt.Errorf("reading a rider's position: %w", err)
	}
	t.update(status)
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded && position != nil {
		remember(&t.trail.live, *position)
	}
	t.loaded = true
	return t, nil
}

func (t *Track) update(rider wire.Rider) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if rider.Version > t.rider.Version {
		t.rider = rider
	}
}

// Changed brings tracks and the live index up to date with riders' shifts and orders.
func (s *Service) Changed(change wire.Change) {
	for _, rider := range change.Riders {
		s.index.SetStatus(rider)
		s.mu.RLock()
		if t := s.tracks[rider.ID]; t != nil {
			t.update(rider)
		}
		s.mu.RUnlock()
	}
}

// Run forgets idle tracks until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for tick := time.Tick(forgetAfter / 6); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			s.forgetIdle()
		}
	}
}

func (s *Service) forgetIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, t := range s.tracks {
		t.mu.Lock()
		if t.contact.connections == 0 && time.Since(t.used) > forgetAfter {
			delete(s.tracks, id)
		}
		t.mu.Unlock()
	}
}
