package snap

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"tiffin/internal/roads"
)

// A Matcher matches to one graph, and may be used concurrently. With a nil graph, every fix is off the roads.
type Matcher struct {
	graph *roads.Graph
	steps sync.Pool
}

// New makes a matcher.
func New(graph *roads.Graph) *Matcher {
	m := &Matcher{graph: graph}
	m.steps.New = func() any { return &step{graph: graph} }
	return m
}

// An effort says how widely to look.
type effort struct {
	look   float64 // deviations from the fix, for roads
	reach  float64 // deviations: a road that is further away explains a fix no better than no road does
	beam   float64 // how much more than the best a state may cost, and be kept
	states int
}

// mostRadius, in metres, keeps a vague fix from costing a whole neighbourhood.
const mostRadius = 100

// A step takes the states of one fix to those of the next. It is used again and again, and then allocates nothing.
type step struct {
	graph      *roads.Graph
	spots      []roads.Spot
	candidates []candidate
	legs       []leg
	queue      roads.Heap
	entered    entered
	best       float64
}

// A candidate is a state of the new fix, with the best way to it so far.
type candidate struct {
	roads.Spot
	misfit, cost float64
	from         int32 // among the last fix's states
	leg          int32 // by which its edge was entered, or none
}

// A leg is the entering of an edge, at its start.
type leg struct {
	edge      roads.Edge
	from, via int32 // the state that it set out from, and the leg before or none
	cost      float64
	turned    bool // round, at the state's own place
}

// What stands for a leg, where a candidate lies on the street that it set out on, or was not reached by road.
const none, jump = -1, -2

// advance leaves in s.candidates the new fix's states that are worth keeping, best first.
func (s *step) advance(last []state, o *observation, how effort) {
	s.spots, s.candidates, s.legs, s.queue, s.best = s.spots[:0], s.candidates[:0], s.legs[:0], s.queue[:0], math.Inf(1)
	if s.graph != nil {
		s.spots = s.graph.AppendNear(s.spots, o.Place, min(how.look*o.deviation, mostRadius))
	}
	s.spots = append(s.spots, roads.Spot{Edge: off, Place: o.Place, Distance: min(how.reach*o.deviation, mostRadius)})
	for _, spot := range s.spots {
		s.candidates = append(s.candidates, candidate{Spot: spot, misfit: o.misfit(spot.Distance), cost: math.Inf(1)})
	}
	s.cross(last, o)
	if len(s.spots) > 1 {
		for i, from := range last {
			if from.edge != off {
				s.setOut(int32(i), from)
			}
		}
		s.search(how.beam)
	}
	if len(last) > 0 {
		s.addDrift(last, o)
	}
	s.candidates = slices.DeleteFunc(s.candidates, func(c candidate) bool { return c.cost > s.best+how.beam })
	slices.SortFunc(s.candidates, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	s.candidates = s.candidates[:min(len(s.candidates), how.states)]
}

// addDrift comes after the search, as it depends on both ends of a way.
func (s *step) addDrift(last []state, o *observation) {
	s.best = math.Inf(1)
	for i := range s.candidates {
		c, metres := &s.candidates[i], o.weight*o.deviation
		if from := last[c.from]; c.Edge != off && from.edge != off {
			x, y := o.towards(c.Place)
			x, y = x-float64(from.x), y-float64(from.y)
			metres = math.Sqrt(x*x + y*y)
		}
		c.cost += drift * metres
		s.best = min(s.best, c.cost)
	}
}

func (s *step) offer(c *candidate, cost float64, from, leg int32) {
	if cost += c.misfit; cost < c.cost {
		c.cost, c.from, c.leg, s.best = cost, from, leg, min(s.best, cost)
	}
}

// cross offers the ways that follow no road. They are what is left when the map is wrong, so a track never breaks.
func (s *step) cross(last []state, o *observation) {
	straight, nowhere := o.moved*offRoad*perMetre, &s.candidates[len(s.candidates)-1]
	from, cost := int32(0), float64(crossing) // the first of last is the best
	if i := slices.IndexFunc(last, func(from state) bool { return from.edge == off }); i >= 0 && float64(last[i].cost) < cost {
		from, cost = int32(i), float64(last[i].cost)
	}
	s.offer(nowhere, cost+straight, from, none)
	if len(last) > 0 {
		cost += crossing
	}
	for i := range len(s.candidates) - 1 {
		s.offer(&s.candidates[i], cost+straight, from, jump)
	}
}

// setOut offers what lies along a state's own street, and queues the edges at its ends.
func (s *step) setOut(index int32, from state) {
	length := s.graph.Length(from.edge)
	along := func(e roads.Edge, offset, cost float64, turned bool) {
		for i := range s.candidates {
			if c := &s.candidates[i]; c.Edge == e {
				s.offer(c, cost+max(c.Offset-offset, (offset-c.Offset)*backwards)*perMetre, index, none)
			}
		}
		s.leave(leg{edge: e, from: index, turned: turned}, none, cost+(length-offset)*perMetre)
	}
	along(from.edge, float64(from.offset), float64(from.cost), false)
	if back := from.edge.Reverse(); s.graph.Open(back) {
		along(back, length-float64(from.offset), float64(from.cost)+turnRound, true)
	}
}

func (s *step) leave(l leg, index int32, cost float64) {
	for _, next := range s.graph.Next(l.edge) {
		entry := leg{next, l.from, index, cost, l.turned}
		if next == l.edge.Reverse() {
			entry.cost += turnRound
		}
		s.queue.Push(int32(entry.cost*1000), int32(len(s.legs)))
		s.legs = append(s.legs, entry)
	}
}

// search is Dijkstra's, until no candidate can be bettered or brought within the beam.
func (s *step) search(beam float64) {
	s.entered.reset(s.graph.Edges())
	for len(s.queue) > 0 {
		_, index := s.queue.Pop()
		l, worthwhile := s.legs[index], false
		if !s.entered.add(l.edge) {
			continue
		}
		for i := range len(s.candidates) - 1 {
			c := &s.candidates[i]
			if c.Edge == l.edge {
				s.offer(c, l.cost+c.Offset*perMetre, l.from, index)
			}
			worthwhile = worthwhile || l.cost+c.misfit < min(c.cost, s.best+beam)
		}
		if !worthwhile {
			return
		}
		s.leave(l, index, l.cost+s.graph.Length(l.edge)*perMetre)
	}
}

// appendStates appends what the next step needs of the candidates.
func (s *step) appendStates(states []state, o *observation) []state {
	for _, c := range s.candidates {
		x, y := o.towards(c.Place)
		states = append(states, state{c.Edge, float32(c.Offset), float32(c.cost - s.best), float32(x), float32(y)})
	}
	return states
}
