package snap

import "tiffin/internal/wire"

const (
	liveStates  = 6
	longestLive = 400 // metres between two fixes, past which matching starts afresh: the search grows with its square
	standing    = 2   // metres: a fix that is nearer to the last one matched says nothing new
)

// Most fixes lie close to a road that the rider can have come by, and a glance finds it at half the cost.
var (
	glance = effort{look: 2.5, reach: 6, beam: 5, states: liveStates}
	live   = effort{look: 6, reach: 6, beam: 10, states: liveStates}
)

// A Trail is what matching remembers of one rider. The zero value is a rider who has not been seen.
type Trail struct {
	last   wire.Place // the last fix that was matched
	onRoad wire.Place // where that was put, unless it was left alone
	states [liveStates]state
	count  int
}

// Snap takes a rider's next fix, and returns their likeliest place: on a road, or else the fix's own.
func (m *Matcher) Snap(t *Trail, fix wire.Fix) wire.Place {
	if t.count == 0 || observe(fix, t.last, false).moved >= standing {
		s := m.steps.Get().(*step)
		s.follow(t, fix)
		t.onRoad = s.candidates[0].Place.Rounded()
		m.steps.Put(s)
	}
	if t.states[0].edge == off {
		return fix.Place
	}
	return t.onRoad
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
