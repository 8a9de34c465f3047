package live

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"tiffin/internal/wire"
)

// A search asks the GEO sets for candidates, and believes only their records.
type search struct {
	*Redis
	Query
	centre wire.Place // the nearest place to the query's that GEOSEARCH can work from
	slack  float64    // metres by which a distance from there to a geohash may be wrong
	active func() ([]cell, error)
}

const (
	redisMetre = 1.0003     // Redis's Earth is a little larger than ours
	trustedTo  = 100_000    // metres; near a pole, a wider GEOSEARCH misses riders
	everywhere = 21_000_000 // metres; but one that covers the Earth does not
	fewCells   = 16         // to ask without first finding out which have riders
)

// Nearest implements Index.
func (r *Redis) Nearest(ctx context.Context, q Query) ([]Nearby, error) {
	inside := func(degrees, limit float64) float64 { return min(max(degrees, 1e-6-limit), limit-1e-6) }
	s := search{Redis: r, Query: q, centre: wire.Place{Lat: inside(q.Lat, wire.MaxLat), Lon: inside(q.Lon, 180)}}
	s.slack = q.MetresTo(s.centre) + 1
	s.active = sync.OnceValues(func() ([]cell, error) { return r.cells(ctx) })
	found, err := q.widen(func(radius float64) ([]Nearby, error) { return s.within(ctx, radius) })
	if err != nil {
		return nil, fmt.Errorf("searching Redis: %w", err)
	}
	return found, nil
}

func (s *search) within(ctx context.Context, radius float64) ([]Nearby, error) {
	cells, err := s.cellsWithin(radius)
	if err != nil {
		return nil, err
	}
	// Some candidates may prove stale or busy, or be too close to tell apart; then it takes more of them.
	for count := s.Limit + s.Limit/4 + 2; ; count *= 4 {
		riders, horizon, err := s.candidates(ctx, cells, radius, count)
		if err != nil || len(riders) < s.Limit && horizon >= radius && radius < s.Radius {
			return nil, err // too few to be worth verifying, since the search will widen
		}
		var found []Nearby
		_, err = s.read(ctx, riders, func(rider string, rec *record) {
			if distance, ok := s.admits(rec.fix, rec.duty, min(radius, horizon)); ok && rec.cell != noCell {
				found = append(found, Nearby{rider, distance, rec.fix})
			}
		})
		if err != nil || len(found) >= s.Limit || horizon >= radius {
			return found, err
		}
	}
}

func (s *search) cellsWithin(radius float64) (cells []cell, err error) {
	box := boxAround(s.Place, radius)
	first, last := cellAt(wire.Place{Lat: box.Bottom(), Lon: box.Left()}), cellAt(wire.Place{Lat: box.Top(), Lon: box.Right()})
	straddles := box.Left() > box.Right() // the date line
	if !straddles && (last.row()-first.row()+1)*(last.column()-first.column()+1) <= fewCells {
		for row := first.row(); row <= last.row(); row++ {
			for column := first.column(); column <= last.column(); column++ {
				cells = append(cells, cellIn(row, column))
			}
		}
		return cells, nil
	}
	active, err := s.active()
	for _, c := range active {
		east, west := c.column() >= first.column(), c.column() <= last.column()
		if first.row() <= c.row() && c.row() <= last.row() && (east && west || straddles && (east || west)) {
			cells = append(cells, c)
		}
	}
	return cells, err
}

// candidates returns up to count riders from the cells' sets. Within radius, they include everyone up to horizon.
func (s *search) candidates(ctx context.Context, cells []cell, radius float64, count int) (riders []lookup, horizon float64, err error) {
	set, reach := onShiftSet, (radius+s.slack)*redisMetre
	if s.OnlyFree {
		set = freeSet
	}
	if reach > trustedTo {
		reach = everywhere
	}
	calls := make([]call, len(cells))
	for i, c := range cells {
		calls[i] = command("geosearch", c.keys()[set], "fromlonlat", s.centre.Lon, s.centre.Lat, "byradius", reach, "m", "asc", "count", count, "withdist")
	}
	s.send(ctx, calls)

	var hits []Nearby
	for _, c := range calls {
		if c.err != nil {
			return nil, 0, c.err
		}
		hits = appendHits(hits, c.answer)
	}
	horizon = math.Inf(1)
	if len(hits) >= count {
		slices.SortFunc(hits, func(a, b Nearby) int { return cmp.Compare(a.Distance, b.Distance) })
		hits, horizon = hits[:count], hits[count-1].Distance/redisMetre-s.slack
	}
	for _, hit := range hits {
		riders = append(riders, lookup{rider: hit.ID})
	}
	return newest(riders), horizon, nil // a rider who is changing cell may be in two
}

// appendHits reads the answer to GEOSEARCH WITHDIST.
func appendHits(hits []Nearby, answer any) []Nearby {
	members, _ := answer.([]any)
	for _, member := range members {
		if pair, _ := member.([]any); len(pair) == 2 {
			id, _ := pair[0].(string)
			metres, _ := pair[1].(string)
			distance, _ := strconv.ParseFloat(metres, 64)
			hits = append(hits, Nearby{ID: id, Distance: distance})
		}
	}
	return hits
}
