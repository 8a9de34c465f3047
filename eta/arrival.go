package eta

import "tiffin/internal/wire"

const (
	radius = 100    // metres from a counter or a door
	leftAt = 300    // metres: a rider who had arrived, and is this far off, has to ride back
	dwell  = 30_000 // ms
)

// An approach decides when a rider has arrived at one place.
type approach struct {
	since int64 // the ts from which every fix has said that they may be there
}

// arrived takes the rider's position. One fix is enough if it puts them inside the radius even at the worst of its
// accuracy, and they are expected there next. A vaguer fix, or a rider on their way to another stop, has to stay a while.
func (a *approach) arrived(fix wire.Fix, at wire.Place, expected bool) bool {
	metres := fix.MetresTo(at)
	switch {
	case metres > radius:
		a.since = 0
		return false
	case a.since == 0:
		a.since = fix.TS
	}
	return expected && metres+fix.Accuracy() <= radius || fix.TS-a.since >= dwell
}
