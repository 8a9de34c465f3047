package snap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/need"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

// A truth is a track from the data set of Kubička and others, with its roads and the route that its authors found it took.
type truth struct {
	name  string
	graph *roads.Graph
	fixes []wire.Fix
	route []roads.Edge
}

func readTruths(t testing.TB) (all []truth) {
	for _, file := range need.Dataset(t, "mapmatch/*/*.track") {
		all = append(all, readTruth(t, strings.TrimSuffix(file, ".track")))
	}
	return all
}

func table(t testing.TB, path string) (rows [][]float64) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var row []float64
		for field := range strings.FieldsSeq(line) {
			v, _ := strconv.ParseFloat(field, 64)
			row = append(row, v)
		}
		rows = append(rows, row)
	}
	return rows
}

func readTruth(t testing.TB, base string) truth {
	var objects extract.Objects
	for i, row := range table(t, base+".nodes") {
		objects = append(objects, &osm.Node{ID: osm.NodeID(i + 1), Lon: row[0], Lat: row[1]})
	}
	// The two arcs of a street become one way, numbered after the first.
	arcs, ways := table(t, base+".arcs"), map[[2]float64]*osm.Way{}
	for i, arc := range arcs {
		if back := ways[[2]float64{arc[1], arc[0]}]; back != nil {
			back.Tags = back.Tags[:1]
		} else if ways[[2]float64(arc)] == nil {
			ways[[2]float64(arc)] = &osm.Way{
				ID: osm.WayID(i + 1), Nodes: osm.WayNodes{{ID: osm.NodeID(arc[0] + 1)}, {ID: osm.NodeID(arc[1] + 1)}},
				Tags: osm.Tags{{Key: "highway", Value: "residential"}, {Key: "oneway", Value: "yes"}},
			}
			objects = append(objects, ways[[2]float64(arc)])
		}
	}
	graph, err := roads.Build(t.Context(), objects, roads.Car)
	if err != nil {
		t.Fatal(err)
	}
	forwards := map[osm.WayID]roads.Edge{}
	for e := roads.Edge(0); int(e) < graph.Edges(); e += 2 {
		forwards[graph.Way(e)] = e
	}
	tr := truth{name: filepath.Base(base), graph: graph}
	for _, row := range table(t, base+".route") {
		arc := arcs[int(row[0])]
		if way := ways[[2]float64(arc)]; way != nil {
			tr.route = append(tr.route, forwards[way.ID])
		} else {
			tr.route = append(tr.route, forwards[ways[[2]float64{arc[1], arc[0]}].ID].Reverse())
		}
	}
	for _, row := range table(t, base+".track") {
		tr.fixes = append(tr.fixes, wire.Fix{TS: int64(row[2] * 1000), Lat: row[1], Lon: row[0], Acc: wire.Unknown})
	}
	return tr
}

// every thins the track to a fix every so many seconds, and its last.
func (tr truth) every(seconds int64) (fixes []wire.Fix) {
	for i, fix := range tr.fixes {
		if i == 0 || i == len(tr.fixes)-1 || seconds == 1 || fix.TS >= fixes[len(fixes)-1].TS+seconds*1000 {
			fixes = append(fixes, fix)
		}
	}
	return fixes
}

// A score sums lengths of road, by whole edges as the truth has them.
type score struct{ correct, matched, actual float64 }

func (s *score) add(tr truth, matched []roads.Edge, offRoad float64) {
	left := map[roads.Edge]int{}
	for _, e := range tr.route {
		left[e]++
		s.actual += tr.graph.Length(e)
	}
	s.matched += offRoad
	for _, e := range matched {
		if s.matched += tr.graph.Length(e); left[e] > 0 {
			left[e]--
			s.correct += tr.graph.Length(e)
		}
	}
}

func (s score) accuracy() float64 { return 100 * s.correct / max(s.matched, s.actual) }

func (s score) String() string {
	return fmt.Sprintf("accuracy %.2f%%, error %.2f%%", s.accuracy(), 100*(s.matched+s.actual-2*s.correct)/s.actual)
}

func (s *score) addWhole(tr truth, seconds int64) {
	ride := New(tr.graph).Ride()
	for _, fix := range tr.every(seconds) {
		ride.Add(fix)
	}
	var (
		edges   []roads.Edge
		offRoad float64
		at      wire.Place
	)
	for i, part := range ride.stretches() {
		start, end := part.place, part.place
		if part.edge != off {
			start, end = tr.graph.At(part.edge, part.from), tr.graph.At(part.edge, part.to)
		}
		if part.to > part.from {
			edges = append(edges, part.edge)
		}
		if i > 0 {
			offRoad += at.MetresTo(start)
		}
		at = end
	}
	s.add(tr, edges, offRoad)
}

// addLive counts each edge that a watcher was shown the rider on, or shown them to have passed, even if that was taken
// back with the next fix. It also returns how many positions were on the true route.
func (s *score) addLive(tr truth, seconds int64) (right, shown int) {
	var (
		trail   Trail
		edges   []roads.Edge
		offRoad float64
		m       = step{graph: tr.graph}
		isTrue  = map[roads.Edge]bool{}
	)
	for _, e := range tr.route {
		isTrue[e] = true
	}
	show := func(e roads.Edge) {
		if !slices.Contains(edges[max(0, len(edges)-8):], e) {
			edges = append(edges, e)
		}
	}
	for i, fix := range tr.every(seconds) {
		before := trail.last
		m.follow(&trail, fix) // as Snap does, but for standing riders too
		best := m.candidates[0]
		if shown++; best.Edge == off {
			offRoad += float64(min(i, 1)) * before.MetresTo(fix.Place)
			continue
		}
		for l := best.leg; l >= 0; l = m.legs[l].via {
			show(m.legs[l].edge)
		}
		if show(best.Edge); isTrue[best.Edge] || isTrue[best.Edge.Reverse()] {
			right++
		}
	}
	s.add(tr, edges, offRoad)
	return right, shown
}

func TestRealTracksAreMatched(t *testing.T) {
	truths := readTruths(t)
	for _, want := range []struct {
		seconds     int64
		whole, live float64
	}{{1, 99, 90}, {4, 98, 90}, {15, 97, 90}} {
		var (
			whole, live  score
			right, shown int
		)
		for _, tr := range truths {
			whole.addWhole(tr, want.seconds)
			r, s := live.addLive(tr, want.seconds)
			right, shown = right+r, shown+s
		}
		t.Logf("a fix every %2d s: whole %v; live %v, with %.2f%% of positions on the true route", want.seconds, whole, live, 100*float64(right)/float64(shown))
		if whole.accuracy() < want.whole || live.accuracy() < want.live {
			t.Errorf("wanted %v%% and %v%%", want.whole, want.live)
		}
	}
}
