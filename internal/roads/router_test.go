package roads

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"tiffin/internal/extract"
	"tiffin/internal/town"
	"tiffin/internal/wire"
)

func TestRoutesStartAndEndInTheMiddleOfARoad(t *testing.T) {
	r := open(t, draw("a   b\n\nd   c", "abcda oneway=yes").objects, TwoWheeler)
	early, late := metresFromOrigin(10, 100), metresFromOrigin(0, 300)
	for want, route := range map[float64]Route{210: r.Route(early, late), 1010: r.Route(late, early), 0: r.Route(late, late)} {
		if math.Abs(route.Metres-want) > 0.1 || len(route.Path) < 2 {
			t.Errorf("wanted %v m, and got %+v", want, route)
		}
	}
	if got, want := r.Duration(early, late), 40*time.Second+3*time.Second; (got - want).Abs() > 10*time.Millisecond {
		t.Errorf("200 m of road and 10 m beside it take %v", got)
	}
}

func TestWhereRoadsCannotAnswerTheStraightLineDoes(t *testing.T) {
	s := draw("a b", "ab")
	a, far := s.place('a'), metresFromOrigin(2000, 0)
	for name, c := range map[string]struct {
		source   extract.Source
		from, to wire.Place
	}{
		"no extract":             {nil, a, far},
		"no roads":               {draw("a b", "ab highway=steps").objects, a, s.place('b')},
		"far from any road":      {s.objects, a, far},
		"at the pole":            {s.objects, wire.Place{Lat: 90}, a},
		"together, off the road": {s.objects, metresFromOrigin(300, 0), metresFromOrigin(300, 100)},
	} {
		r := open(t, c.source, TwoWheeler)
		route, metres := r.Route(c.from, c.to), 1.35*c.from.MetresTo(c.to)
		if route.OnRoads || route.Metres != metres || math.Abs(route.Duration.Seconds()-metres/24*3.6) > 0.01 || !slices.Equal(route.Path, []wire.Place{c.from, c.to}) {
			t.Errorf("%s: %+v", name, route)
		}
		if table := r.Table([]wire.Place{c.from}, []wire.Place{c.to}); table[0] != route.Duration || r.Duration(c.from, c.to) != route.Duration {
			t.Errorf("%s: the table has %v, and the route %v", name, table, route.Duration)
		}
		if len(r.Table(nil, []wire.Place{a}))+len(r.Table([]wire.Place{a}, nil)) > 0 {
			t.Errorf("%s: a table of nothing has something", name)
		}
	}
}

func TestOneRouterServesManyCallersAtOnce(t *testing.T) {
	r := open(t, town.Generate(), TwoWheeler)
	var callers sync.WaitGroup
	for seed := range uint64(4) {
		callers.Go(func() {
			places := scatter(r.graph, rand.New(rand.NewPCG(seed, 0)), 30)
			if _, err := compareWithDijkstra(r, places[:10], places[10:]); err != nil {
				t.Error(err)
			}
			for _, p := range places {
				if took := r.Duration(places[0], p); places[0].MetresTo(p) > r.Reach(took.Seconds()) {
					t.Errorf("a ride of %v gets beyond its Reach", took)
				}
			}
		})
	}
	callers.Wait()
}

func TestPreparingStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, town.Generate(), Car, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
