package roads

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/paulmach/osm"
)

// A trail is a sequence of edges, in a form that a map takes as a key.
type trail string

const (
	edgeBytes = 4
	// mostSteps bounds the search for one relation's turns. Real ones take a handful.
	mostSteps = 200
)

func (t trail) then(edges ...Edge) trail {
	text := []byte(t)
	for _, e := range edges {
		text = binary.LittleEndian.AppendUint32(text, uint32(e))
	}
	return trail(text)
}

// restrictions turns relations into trails that no route may contain.
type restrictions struct {
	*builder
	leaving  lists[Edge]          // the open edges, by junction
	onWay    map[osm.WayID][]Edge // the open edges
	banned   map[trail]bool
	prefixes map[trail]bool // what a banned trail begins with
}

func newRestrictions(b *builder) *restrictions {
	r := &restrictions{builder: b, onWay: map[osm.WayID][]Edge{}, banned: map[trail]bool{}, prefixes: map[trail]bool{}}
	r.leaving = group(b.junctions, func(add func(int32, Edge)) {
		for e := range Edge(b.Edges()) {
			if b.Open(e) {
				add(b.tail(e), e)
			}
		}
	})
	for _, e := range r.leaving.items {
		r.onWay[b.Way(e)] = append(r.onWay[b.Way(e)], e)
	}
	return r
}

func (r *restrictions) read(o osm.Object) {
	relation := o.(*osm.Relation)
	kind := r.profile.restriction(relation.Tags)
	only := strings.HasPrefix(kind, "only_")
	if !only && !strings.HasPrefix(kind, "no_") || strings.HasSuffix(kind, "_on_red") {
		return
	}
	ways, junction := map[string][]osm.WayID{}, int32(-1)
	for _, m := range relation.Members {
		if m.Type == osm.TypeWay && !slices.Contains(ways[m.Role], osm.WayID(m.Ref)) && len(ways[m.Role]) < mostSteps {
			ways[m.Role] = append(ways[m.Role], osm.WayID(m.Ref))
		} else if n := r.node(osm.NodeID(m.Ref)); m.Type == osm.TypeNode && m.Role == "via" && n != nil {
			junction = n.junction - 1
		}
	}
	for _, from := range ways["from"] {
		for _, to := range ways["to"] {
			turns := r.turns(from, junction, ways["via"], to)
			if from == to && len(ways["via"]) == 0 {
				turns = slices.DeleteFunc(turns, func(t []Edge) bool { return (t[1] == t[0].Reverse()) != strings.HasSuffix(kind, "_u_turn") })
			} else if len(turns) > 1 { // its ways run on past the junction, so there is no telling which turn is meant
				continue
			}
			for _, turn := range turns {
				if only {
					r.banAllBut(turn)
				} else {
					r.ban(turn)
				}
				r.banTurningRound(r.tail(turn[len(turn)-1]))
			}
		}
	}
}

// turns finds each sequence of edges from one way to another, through a junction or along all of the via ways.
func (r *restrictions) turns(from osm.WayID, junction int32, via []osm.WayID, to osm.WayID) (found [][]Edge) {
	steps := 0
	var extend func(turn []Edge, ridden int)
	extend = func(turn []Edge, ridden int) {
		last := turn[len(turn)-1]
		for _, e := range r.leaving.at(r.head(last)) {
			longer := append(slices.Clip(turn), e)
			switch way := r.Way(e); {
			case way == to && ridden == len(via):
				found = append(found, longer)
			case !slices.Contains(via, way) || e == last.Reverse() || slices.Contains(turn, e) || steps == mostSteps:
			case way == r.Way(last):
				steps++
				extend(longer, ridden)
			default:
				steps++
				extend(longer, ridden+1)
			}
		}
	}
	for _, e := range r.onWay[from] {
		if len(via) > 0 || r.head(e) == junction {
			extend([]Edge{e}, 0)
		}
	}
	return found
}

func (r *restrictions) banAllBut(turn []Edge) {
	for i := 1; i < len(turn); i++ {
		for _, e := range r.leaving.at(r.tail(turn[i])) {
			if e != turn[i] {
				r.ban(append(turn[:i:i], e))
			}
		}
	}
}

func (r *restrictions) ban(turn []Edge) {
	t := trail("").then(turn...)
	r.banned[t] = true
	for end := edgeBytes; end < len(t); end += edgeBytes {
		r.prefixes[t[:end]] = true
	}
}

// banTurningRound closes the loophole of riding a few metres past a restriction and back. Elsewhere no quickest route
// turns round, so there is no need to spend vertices on it.
func (r *restrictions) banTurningRound(from int32) {
	const metres = 50
	left := map[int32]float64{from: metres}
	for queue := []int32{from}; len(queue) > 0; queue = queue[1:] {
		for _, e := range r.leaving.at(queue[0]) {
			if next, rest := r.head(e), left[queue[0]]-r.Length(e); rest > left[next] {
				left[next], queue = rest, append(queue, next)
				if r.Open(e.Reverse()) && len(r.leaving.at(next)) > 1 {
					r.ban([]Edge{e, e.Reverse()})
				}
			}
		}
	}
}

// follow says whether e may follow a trail, and how much of the longer trail can still become a banned one.
func (r *restrictions) follow(t trail, e Edge) (remember trail, ok bool) {
	for t = t.then(e); t != ""; t = t[edgeBytes:] {
		if r.banned[t] {
			return "", false
		}
		if remember == "" && r.prefixes[t] {
			remember = t
		}
	}
	return remember, true
}
