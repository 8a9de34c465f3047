package snap

import "tiffin/internal/wire"

const (
	liveStates  = 6
	longestLive = 400 // metres between two fixes, past which matching starts afresh: the search grows with its square
)

// Most fixes lie close to a road that the rider can have come by, and a glance finds it at half the cost.
var (
	glance = effort{look: 2.5, reach: 6, beam: 5, states: liveStates}
	live   = effort{look: 6, reach: 6, beam: 10, states: liveStates}
)

// A Trail is what matching remembers of one rider. The zero value is a rider who has not been seen.
type Trail struct {
	last   wire.Place
	states [liveStates]state
	count  int
}

// Snap takes a rider's next fix, and returns their likeliest place: on a road, or else the fix's own.
func (m *Matcher) Snap(t *Trail, fix wire.Fix) wire.Place {
	s := m.steps.Get().(*step)
	defer m.steps.Put(s)
	s.follow(t, fix)
	if best := &s.candidates[0]; best.Edge != off {
		return best.Place.Rounded()
	}
	return fix.Place
}

func (s *step) follow(t *Trail, fix wire.Fix) {
	o := observe(fix, t.last, t.count == 0)
	if o.moved > longestLive {
		o, t.count = observe(fix, t.last, true), 0
	}
	last := t.states[:t.count]
	onRoad := t.count > 0 && last[0].edge != off
	if onRoad {
		s.advance(last, &o, glance)
		best := &s.candidates[0]
		onRoad = best.Edge != off && best.leg != jump && s.best < o.moved*perMetre+glance.beam/2
	}
	if !onRoad {
		s.advance(last, &o, live)
	}
	t.last, t.count = fix.Place, len(s.appendStates(t.states[:0], &o))
}
