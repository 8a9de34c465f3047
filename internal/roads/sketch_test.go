package roads

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/wire"
)

func init() { slog.SetDefault(slog.New(slog.DiscardHandler)) }

// A sketch is a small map. Its nodes are the letters of a drawing, in which characters are 100 m apart.
type sketch struct {
	objects extract.Objects
	nodes   map[rune]*osm.Node
	ways    map[string]osm.WayID
}

func metresFromOrigin(north, east float64) wire.Place {
	return wire.Place{Lat: north / wire.MetresPerDegree, Lon: 30 + east/wire.MetresPerDegree}
}

// draw reads lines such as "abc oneway=yes" (a residential way, unless it says otherwise), "b barrier=gate" (a node's
// tags) and "ab>b>bc restriction=no_left_turn" (from, via and to).
func draw(drawing string, lines ...string) *sketch {
	s := &sketch{nodes: map[rune]*osm.Node{}, ways: map[string]osm.WayID{}}
	for row, line := range strings.Split(drawing, "\n") {
		for column, letter := range line {
			if p := metresFromOrigin(-100*float64(row), 100*float64(column)); letter != ' ' {
				s.nodes[letter] = &osm.Node{ID: osm.NodeID(letter), Lat: p.Lat, Lon: p.Lon}
				s.objects = append(s.objects, s.nodes[letter])
			}
		}
	}
	for _, line := range lines {
		s.add(line)
	}
	return s
}

func (s *sketch) add(line string) {
	words := strings.Fields(line)
	name, tags := words[0], osm.Tags{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		tags = append(tags, osm.Tag{Key: key, Value: value})
	}
	switch parts := strings.Split(name, ">"); {
	case len(name) == 1:
		s.nodes[rune(name[0])].Tags = tags
	case len(parts) == 1:
		s.ways[name] = osm.WayID(-1 - len(s.objects)) // as an editor numbers new ways
		w := &osm.Way{ID: s.ways[name], Tags: append(tags, osm.Tag{Key: "highway", Value: "residential"})}
		for _, letter := range name {
			w.Nodes = append(w.Nodes, osm.WayNode{ID: osm.NodeID(letter)})
		}
		s.objects = append(s.objects, w)
	default:
		r := &osm.Relation{Tags: append(tags, osm.Tag{Key: "type", Value: "restriction"})}
		for i, part := range parts {
			m := osm.Member{Type: osm.TypeWay, Ref: int64(s.ways[part]), Role: "via"}
			if len(part) == 1 {
				m.Type, m.Ref = osm.TypeNode, int64(part[0])
			}
			r.Members = slices.Insert(r.Members, i, m)
		}
		r.Members[0].Role, r.Members[len(parts)-1].Role = "from", "to"
		s.objects = append(s.objects, r)
	}
}

func (s *sketch) place(letter rune) wire.Place {
	return wire.Place{Lat: s.nodes[letter].Lat, Lon: s.nodes[letter].Lon}
}

// spell names the nodes that a route passes, or gives "estimate".
func (s *sketch) spell(route Route) string {
	if !route.OnRoads {
		return "estimate"
	}
	var letters []rune
	for _, p := range route.Path {
		for letter := range s.nodes {
			if s.place(letter).MetresTo(p) < 0.1 {
				letters = append(letters, letter)
			}
		}
	}
	return string(slices.Compact(letters))
}

// expect checks that each route, given as its letters, is the one found between its ends.
func (s *sketch) expect(t *testing.T, vehicle Vehicle, routes ...string) {
	t.Helper()
	r := open(t, s.objects, vehicle)
	for _, want := range routes {
		if got := s.spell(r.Route(s.place(rune(want[0])), s.place(rune(want[len(want)-1])))); got != want {
			t.Errorf("a %s goes %s, not %s", vehicle, got, want)
		}
	}
}
