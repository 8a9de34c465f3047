package eta

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/lease"
	"tiffin/internal/periodic"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

const (
	roundEvery   = time.Second     // arrivals are looked for
	rereadEvery  = 2 * time.Minute // in case a change was never heard
	storeTimeout = 15 * time.Second
	perWrite     = 200 // orders in one transaction, which holds up SQLite's other writers

	// Beyond the estimates that a change calls for, trips take turns: this many a round, and each within so many rounds.
	perRound, rounds = 100, 30
)

// Follow keeps every open order's estimate and arrivals current, and learns from those that end, until ctx ends.
func (s *Service) Follow(ctx context.Context, l lease.Lease) {
	defer s.listen(nil)
	var (
		f       *follower
		failing bool
	)
	periodic.Run(ctx, roundEvery, func() {
		if f == nil { // after a failure, what is in memory may not be what was stored
			f = &follower{Service: s, lease: l, jobs: map[string]*followed{}}
		}
		patient, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		err := f.round(patient)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Error("cannot update ETAs", "error", err)
		}
		if failing = err != nil; failing {
			f = nil
		}
	})
}

// A follower is one term of following the open orders.
type follower struct {
	*Service
	lease  lease.Lease
	model  Model
	jobs   map[string]*followed
	ended  []*followed // and not yet learned from
	trips  []trip      // nil after a change
	turn   int         // the trip at which the next estimates begin
	readAt time.Time
}

type followed struct {
	Job
	approach  approach
	estimated bool // since it last changed
	shared    bool
}

// A trip is the open orders of one rider, or one order without.
type trip []*followed

func (f *follower) round(ctx context.Context) error {
	if err := f.catchUp(ctx); err != nil {
		return err
	}
	if err := f.learn(ctx); err != nil {
		return err
	}
	trips := f.group()
	riders := make([]string, 0, len(trips))
	for _, t := range trips {
		if t[0].Rider != "" {
			riders = append(riders, t[0].Rider)
		}
	}
	positions, err := f.Index.Positions(ctx, riders)
	if err != nil {
		return nil //nolint:nilerr // estimates stay as they are until the index is back, and its outage is reported elsewhere
	}
	positions = append(positions, make([]wire.Fix, len(trips)-len(riders))...)

	var updates []update
	now, turns := time.Now().UnixMilli(), max(perRound, len(trips)/rounds)
	for i, t := range trips {
		updates = t.arrivals(updates, positions[i], now)
		if !t.estimated() || (i-f.turn+len(trips))%len(trips) < turns {
			updates = f.estimates(updates, t, positions[i], now)
		}
	}
	f.turn = (f.turn + turns) % max(len(trips), 1)
	return f.publish(ctx, updates)
}

// group returns the trips, those with a rider first.
func (f *follower) group() []trip {
	if f.trips != nil {
		return f.trips
	}
	jobs := slices.SortedFunc(maps.Values(f.jobs), func(a, b *followed) int {
		return cmp.Or(cmp.Compare(b.Rider, a.Rider), cmp.Compare(a.ID, b.ID))
	})
	jobs = slices.DeleteFunc(jobs, func(j *followed) bool { return !j.State.Open() })
	for start, end := 0, 1; start < len(jobs); start, end = end, end+1 {
		for end < len(jobs) && jobs[end].Rider != "" && jobs[end].Rider == jobs[start].Rider {
			end++
		}
		f.trips = append(f.trips, jobs[start:end])
	}
	f.turn %= max(len(f.trips), 1)
	return f.trips
}

func (t trip) estimated() bool {
	return !slices.ContainsFunc(t, func(j *followed) bool { return !j.estimated })
}

// An update is an order's new ETA, or its arrival.
type update struct {
	wire.Order
	arrival bool
}

func (t trip) arrivals(updates []update, position wire.Fix, now int64) []update {
	if !position.Fresh(now) {
		return updates
	}
	_, expected := t[0].Next()
	if len(t) > 1 {
		orders := make([]wire.Order, len(t))
		for i, j := range t {
			orders[i] = j.Order
		}
		expected = wire.Stops(orders)[0].Place
	}
	for _, j := range t {
		end, place := j.Next()
		j.shared = j.shared || end == wire.AtDropoff && place != expected
		if j.Near == "" && j.approach.arrived(position, place, place == expected) {
			j.Near, j.NearAt, j.estimated = end, max(now, j.AssignedAt), false
			updates = append(updates, update{j.Order, true})
		}
	}
	return updates
}

func (f *follower) estimates(updates []update, t trip, position wire.Fix, now int64) []update {
	jobs := make([]Job, len(t))
	for i, j := range t {
		jobs[i], j.estimated = j.Job, true
	}
	for i, eta := range f.model.Estimate(jobs, position, now, f.Roads.Duration) {
		if j := t[i]; !steady(j.ETA, eta, now) {
			j.ETA = eta
			updates = append(updates, update{Order: j.Order})
		}
	}
	return updates
}

func (f *follower) publish(ctx context.Context, updates []update) error {
	slices.SortStableFunc(updates, func(a, b update) int { return cmp.Compare(a.ID, b.ID) }) // the order in which locks are taken
	for some := range slices.Chunk(updates, perWrite) {
		var estimates []wire.Estimate
		err := f.lease.Write(ctx, func(tx database.Tx) (err error) {
			for _, u := range some {
				if u.arrival {
					err = ordersvc.SetArrival(ctx, tx, u.Order)
				} else {
					estimates = append(estimates, wire.Estimate{Order: u.ID, Version: u.Version, ETA: u.ETA})
					err = ordersvc.SetETA(ctx, tx, estimates[len(estimates)-1])
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil {
			err = f.Tell(ctx, estimates)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
