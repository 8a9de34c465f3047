// Package livemap tells agents' maps where riders are, a cell at a time.
//
// It costs a fix nothing. While a map is open on this node, it reads positions from the live index once a second, and
// encodes what changed in each watched cell once, however many are watching.
package livemap

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/paulmach/orb/maptile"

	"tiffin/internal/periodic"
	"tiffin/internal/wire"
)

// A Roster knows riders' statuses.
type Roster interface {
	// Active lists those who are on shift or carry an order.
	Active(ctx context.Context) ([]wire.Rider, error)
	Riders(ctx context.Context, ids []string) ([]wire.Rider, error)
}

// An Index knows where riders are.
type Index interface {
	Positions(ctx context.Context, riders []string) ([]wire.Fix, error)
}

const (
	readEvery  = time.Second
	serveEvery = 50 * time.Millisecond // how soon a new viewer, or one who has caught up, is served
	keepFor    = time.Minute           // the fleet, after the last map has closed
	patience   = 10 * time.Second      // for a store
)

// A Feed writes the cells' topics. It must be told of every change, through Changed.
type Feed struct {
	roster Roster
	index  Index
	wake   chan struct{}

	mu       sync.Mutex
	joined   []*viewer
	statuses map[string]wire.Rider // heard since the last read; nil while there is no fleet to tell

	// Only Run uses these.
	fleet   *fleet
	viewers []*viewer
	trouble periodic.Trouble
}

// New makes a feed, which sends nothing until it is run.
func New(roster Roster, index Index) *Feed {
	return &Feed{roster: roster, index: index, wake: make(chan struct{}, 1)}
}

// Subscribe is a wire.Source, for names that wire.ParseCell accepts.
func (f *Feed) Subscribe(name string, to wire.Subscriber) (stop func()) {
	v := &viewer{to: to}
	v.tile, _ = wire.ParseCell(name)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.joined = append(f.joined, v)
	select {
	case f.wake <- struct{}{}:
	default:
	}
	return func() { v.gone.Store(true) }
}

// Changed takes note of riders' new statuses.
func (f *Feed) Changed(change wire.Change) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, rider := range change.Riders {
		if f.statuses != nil && rider.Version > f.statuses[rider.ID].Version {
			f.statuses[rider.ID] = rider
		}
	}
}

// Run serves viewers until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
			f.runWhileWatched(ctx)
		}
	}
}

func (f *Feed) runWhileWatched(ctx context.Context) {
	f.swapStatuses(map[string]wire.Rider{}) // before the roster is read, so that no change falls in between
	defer func() { f.fleet = nil; f.swapStatuses(nil) }()
	var readAt time.Time
	for watchedAt, tick := time.Now(), time.Tick(serveEvery); time.Since(watchedAt) < keepFor; {
		if f.takeViewers(); len(f.viewers) > 0 {
			watchedAt = time.Now()
		}
		if time.Since(readAt) >= readEvery {
			readAt = time.Now()
			f.report(ctx, f.read(ctx))
		}
		if f.fleet != nil {
			f.fleet.serve(f.viewers, time.Now().UnixMilli())
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func (f *Feed) takeViewers() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.viewers = slices.DeleteFunc(append(f.viewers, f.joined...), func(v *viewer) bool { return v.gone.Load() })
	f.joined = nil
}

func (f *Feed) swapStatuses(next map[string]wire.Rider) (heard map[string]wire.Rider) {
	f.mu.Lock()
	defer f.mu.Unlock()
	heard, f.statuses = f.statuses, next
	return heard
}

// read brings the fleet up to date, and queues for each viewer what changed in their cell.
func (f *Feed) read(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	current := f.fleet
	if current == nil {
		active, err := f.roster.Active(ctx)
		if err != nil {
			return err
		}
		current = &fleet{byID: map[string]*rider{}, cells: map[maptile.Tile]*cell{}}
		for _, status := range active {
			current.setStatus(status)
		}
	}
	current.keepWatched(f.viewers)
	rosterErr, err := f.applyStatuses(ctx, current), current.locate(ctx, f.index)
	if err == nil {
		f.fleet = current // not before, or a first snapshot would say that nobody is there
	}
	current.tell(f.viewers, time.Now().UnixMilli())
	current.dropInactive()
	return errors.Join(rosterErr, err)
}

// applyStatuses asks the roster about riders who are new to the fleet, as the news of them may be an old one, come late.
func (f *Feed) applyStatuses(ctx context.Context, current *fleet) error {
	var news wire.Change
	var ids []string
	for id, status := range f.swapStatuses(map[string]wire.Rider{}) {
		if current.byID[id] != nil {
			current.setStatus(status)
		} else {
			news.Riders, ids = append(news.Riders, status), append(ids, id)
		}
	}
	riders, err := f.roster.Riders(ctx, ids)
	if err != nil {
		f.Changed(news)
	}
	for _, status := range riders {
		current.setStatus(status)
	}
	return err
}

func (f *Feed) report(ctx context.Context, err error) {
	f.trouble.Report(ctx, "cannot read riders for the live map", err)
}
