package snap

import (
	"slices"

	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

// whole reaches further than live does, as later fixes tell a road that is drawn in the wrong place from a rider beside it.
var whole = effort{look: 12, reach: 12, beam: 30, states: 64}

// Off the roads nothing else smooths a line, so its corners lie at least so many metres apart, and so many times the
// fix's acc: two fixes from one spot hardly ever do.
const offRoadStep, offRoadAccs = 30, 4

// A Ride is a track being matched as a whole, so that a later fix can correct how an earlier one was read.
type Ride struct {
	step    step
	last    wire.Place
	states  []state
	paths   []*stretch // the last of each state's; those of states that have died out are garbage
	skipped *wire.Fix  // the newest fix, if it was too near the last to count
}

// A stretch is part of an edge, or a straight line to a place.
type stretch struct {
	before   *stretch
	edge     roads.Edge
	from, to float64
	place    wire.Place // where it ends, if it is off the roads
	least    float64    // metres from the last corner, for that place to be another
}

// Ride starts a ride.
func (m *Matcher) Ride() *Ride { return &Ride{step: step{graph: m.graph}} }

// Reset starts the ride afresh, and keeps the memory for its searches, which is as large as the graph.
func (r *Ride) Reset() { *r = Ride{step: r.step} }

// Add takes the next fix. One that has hardly moved is left out, or a rider who waits would be paid for the noise. The
// vaguer it is, the more of its own deviations it must have moved.
func (r *Ride) Add(fix wire.Fix) {
	if o := observe(fix, r.last, r.paths == nil); r.paths != nil && o.moved < o.deviation*min(o.deviation/usualAcc, 4) {
		r.skipped = &fix
	} else {
		r.add(&o)
	}
}

func (r *Ride) add(o *observation) {
	s := &r.step
	s.advance(r.states, o, whole)
	r.states, r.last, r.skipped = s.appendStates(r.states[:0], o), o.Place, nil
	paths := make([]*stretch, len(r.states))
	for i, c := range s.candidates {
		var before *stretch
		if r.paths != nil {
			before = r.paths[c.from]
		}
		paths[i] = s.extend(before, c, o)
	}
	r.paths = paths
}

// extend adds to a path the way by which a candidate was reached.
func (s *step) extend(path *stretch, c candidate, o *observation) *stretch {
	switch {
	case c.Edge == off:
		return &stretch{before: path, edge: off, place: c.Place, least: max(offRoadStep, offRoadAccs*o.acc)}
	case c.leg == jump:
		return &stretch{before: path, edge: c.Edge, from: c.Offset, to: c.Offset}
	}
	var entered []roads.Edge
	turned := c.Edge != path.edge
	for l := c.leg; l != none; l = s.legs[l].via {
		entered, turned = append(entered, s.legs[l].edge), s.legs[l].turned
	}
	last := *path // which other paths share
	if path = &last; turned {
		back := s.graph.Length(last.edge) - last.to
		path = &stretch{before: path, edge: last.edge.Reverse(), from: back}
	}
	for _, e := range slices.Backward(entered) {
		path.to = s.graph.Length(path.edge)
		path = &stretch{before: path, edge: e}
	}
	path.to = c.Offset
	return path
}

// stretches returns the likeliest path so far, from its start.
func (r *Ride) stretches() (all []*stretch) {
	if r.skipped != nil {
		r.add(new(observe(*r.skipped, r.last, false)))
	}
	if r.paths == nil {
		return nil
	}
	for s := r.paths[0]; s != nil; s = s.before {
		all = append(all, s)
	}
	slices.Reverse(all)
	return all
}

// Line returns the way that the rider went, its length, and how much of that follows no road.
func (r *Ride) Line() (line []wire.Place, metres, offRoad float64) {
	stretches := r.stretches()
	for i, s := range stretches {
		start := s.place
		if s.edge != off {
			start = r.step.graph.At(s.edge, s.from)
		} else if i > 0 && i < len(stretches)-1 && line[len(line)-1].MetresTo(start) < s.least {
			continue
		}
		if len(line) > 0 {
			offRoad += line[len(line)-1].MetresTo(start)
		}
		if s.edge == off {
			line = append(line, start)
		} else {
			line, metres = r.step.graph.AppendShape(line, s.edge, s.from, max(s.from, s.to)), metres+max(s.to-s.from, 0)
		}
	}
	return line, metres + offRoad, offRoad
}
