package snap

import "tiffin/internal/wire"

const (
	liveBeam    = 10
	liveStates  = 6
	longestLive = 400 // metres between two fixes, past which matching starts afresh: the search grows with its square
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
	s.advance(t.states[:t.count], &o, liveBeam)
	t.last, t.count = fix.Place, len(s.appendStates(t.states[:0], &o, liveStates))
}
