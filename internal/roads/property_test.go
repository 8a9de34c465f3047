package roads

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A model is a small town as its rules are written, and shares no code with the graph.
type model struct {
	*sketch
	seconds map[string]float64 // by two letters, for each direction that is open
	no      []string           // sequences of letters
	only    []string
}

func randomTown(t *rapid.T) *model {
	m := &model{sketch: draw("a b c d\n\ne f g h\n\ni j k l"), seconds: map[string]float64{}}
	names := map[string]string{}
	for way := range strings.FieldsSeq("ab bc cd ef fg gh ij jk kl ae bf cg dh ei fj gk hl af gl") {
		back, kmh := way[1:]+way[:1], rapid.IntRange(5, 40).Draw(t, "km/h")
		oneway := rapid.SampledFrom([]string{"no", "no", "no", "yes", "-1"}).Draw(t, "oneway")
		m.add(fmt.Sprintf("%s highway=trunk maxspeed=%d oneway=%s", way, kmh, oneway))
		for direction, open := range map[string]bool{way: oneway != "-1", back: oneway != "yes"} {
			if names[direction] = way; open {
				m.seconds[direction] = m.place(rune(way[0])).MetresTo(m.place(rune(way[1]))) / float64(kmh) * 3.6
			}
		}
	}
	steps := slices.Sorted(maps.Keys(m.seconds))
	for range rapid.IntRange(0, 25).Draw(t, "restrictions") {
		walk := rapid.SampledFrom(steps).Draw(t, "from")
		members := []string{names[walk]}
		for range rapid.IntRange(1, 3).Draw(t, "turns") {
			onward := slices.DeleteFunc(slices.Clone(steps), func(s string) bool { return s[0] != walk[len(walk)-1] || strings.Contains(walk, s[1:]) })
			if len(onward) > 0 {
				step := rapid.SampledFrom(onward).Draw(t, "to")
				walk, members = walk+step[1:], append(members, names[step])
			}
		}
		if len(members) == 1 {
			continue
		} else if len(members) == 2 {
			members = slices.Insert(members, 1, walk[1:2])
		}
		if rapid.IntRange(0, 3).Draw(t, "only") == 3 {
			m.only = append(m.only, walk)
			m.add(strings.Join(members, ">") + " restriction=only_straight_on")
		} else {
			m.no = append(m.no, walk)
			m.add(strings.Join(members, ">") + " restriction=no_left_turn")
		}
	}
	return m
}

// allows says whether a ride's last step is lawful.
func (m *model) allows(ride string) bool {
	for _, only := range m.only {
		for n := 2; n < len(only); n++ {
			if strings.HasSuffix(ride[:len(ride)-1], only[:n]) && ride[len(ride)-1] != only[n] {
				return false
			}
		}
	}
	return !slices.ContainsFunc(m.no, func(no string) bool { return strings.HasSuffix(ride, no) })
}

// quickest tries every lawful ride from a junction, told apart by their last four junctions.
func (m *model) quickest(from rune) map[rune]float64 {
	least, rides := map[rune]float64{from: 0}, map[string]float64{string(from): 0}
	for queue := []string{string(from)}; len(queue) > 0; queue = queue[1:] {
		ride := queue[0]
		for to := 'a'; to <= 'l'; to++ {
			seconds, open := m.seconds[ride[len(ride)-1:]+string(to)]
			longer := ride + string(to)
			if !open || !m.allows(longer) {
				continue
			}
			longer, seconds = longer[max(0, len(longer)-4):], seconds+rides[ride]
			if old, seen := rides[longer]; !seen || seconds < old {
				rides[longer], queue = seconds, append(queue, longer)
			}
			if old, seen := least[to]; !seen || seconds < old {
				least[to] = seconds
			}
		}
	}
	return least
}

func TestRoutesInRandomTownsAreTheQuickestLawfulOnes(t *testing.T) {
	compared := 0
	rapid.Check(t, func(rt *rapid.T) {
		m := randomTown(rt)
		r := open(t, m.objects, Car)
		for from := 'a'; from <= 'l'; from++ {
			least := m.quickest(from)
			for to := 'a'; to <= 'l'; to++ {
				a, b := m.place(from), m.place(to)
				if from == to || r.graph.end(a, departing).Distance+r.graph.end(b, arriving).Distance > 1 {
					continue // one is on an island, and uses another road
				}
				route := r.Route(a, b)
				want, reachable := least[to]
				if compared++; route.OnRoads != reachable || reachable && math.Abs(route.Duration.Seconds()-want) > 0.1 {
					rt.Fatalf("from %c to %c takes %v s (%v), not %v by %s", from, to, want, reachable, route.Duration, m.spell(route))
				}
				for ride := m.spell(route); reachable && len(ride) > 1; ride = ride[:len(ride)-1] {
					if _, open := m.seconds[ride[len(ride)-2:]]; !open || !m.allows(ride) {
						rt.Fatalf("%s is not lawful", ride)
					}
				}
			}
		}
		places := scatter(r.graph, rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0)), 12)
		if _, err := compareWithDijkstra(r, places, places); err != nil {
			rt.Fatal(err)
		}
	})
	if compared < 1000 {
		t.Errorf("only %d routes were compared", compared)
	}
}
