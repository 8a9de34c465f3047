package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geo"

	"tiffin/internal/wire"
)

// A duty is what a search needs to know of a rider's status. The numbers are stored in Redis.
type duty uint8

const (
	offShift duty = iota
	busy
	free
)

func dutyOf(status wire.Rider) duty {
	switch {
	case status.Free():
		return free
	case status.OnShift():
		return busy
	}
	return offShift
}

// widen answers q by searching ever wider until it has enough, so a large radius costs nothing in a busy city.
// Of the riders that q admits within a radius, within must return all, or at least the Limit nearest.
func (q Query) widen(within func(radius float64) ([]Nearby, error)) ([]Nearby, error) {
	for radius := min(q.Radius, 250); ; radius = min(q.Radius, radius*2) {
		found, err := within(radius)
		if err != nil {
			return nil, err
		}
		if len(found) >= q.Limit || radius == q.Radius {
			slices.SortFunc(found, func(a, b Nearby) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID)) })
			return append([]Nearby{}, found[:min(len(found), q.Limit)]...), nil
		}
	}
}

// admits reports whether a rider is one that q asks for, within radius metres, and if so how far away they are.
func (q Query) admits(position wire.Fix, d duty, radius float64) (distance float64, ok bool) {
	wanted := d == free || d == busy && !q.OnlyFree
	if !wanted || !position.Fresh(q.Now) || math.Abs(position.Lat-q.Lat)*wire.MetresPerDegree > radius {
		return 0, false
	}
	distance = q.MetresTo(position.Place)
	return distance, distance <= radius
}

// boxAround holds every place within radius metres of p. Across the date line, its left is greater than its right.
func boxAround(p wire.Place, radius float64) orb.Bound {
	return geo.NewBoundAroundPoint(orb.Point{p.Lon, p.Lat}, radius*1.01+1) // orb's metres are a little short
}
