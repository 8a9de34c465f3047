package tiffin

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

// A strictApp checks that nothing goes backwards, and that no list has a hole.
type strictApp struct {
	*rig
	version, position int64
}

func (a *strictApp) OnOrder(o *Order) {
	if o.Version < a.version {
		a.t.Errorf("version %d came after %d", o.Version, a.version)
	}
	a.version = o.Version
}

func (a *strictApp) OnPosition(_ string, p *Position) {
	if p.Time <= a.position {
		a.t.Errorf("a position of %d came after one of %d", p.Time, a.position)
	}
	a.position = p.Time
}

func (a *strictApp) OnTrip(trip *Trip) {
	if slices.Contains(trip.orders, nil) || slices.Contains(trip.stops, nil) {
		a.t.Errorf("the trip is %+v", trip)
	}
}

// Each line is a message, for a customer and for a rider.
func FuzzNoMessageCrashesAnAppOrTakesItBack(f *testing.F) {
	f.Add(`{"type":"state","id":"o1","version":3,"pickup":null}
{"type":"position","ts":20}
{"type":"position","ts":"10"}
{"type":"state","version":2}
{"type":"eta","eta":1e99}`)
	f.Add(`{"type":"trip","orders":[null,{"id":"o1"},7],"stops":[null,{}]}
{"type":"offer","id":"f1","orders":["o1"],"stops":{}}
{"type":"rate","interval_ms":-1}
{"type":"notice","to":null}`)
	f.Fuzz(func(t *testing.T, messages string) {
		inRig(t, func(t *testing.T, g *rig) {
			g.down = true
			c, err := NewCustomer(g.config(), g, &strictApp{rig: g})
			must(t, err)
			defer c.Close()
			must(t, c.Watch("o1"))
			r, err := NewRider(g.config(), "r1", t.TempDir(), g, &strictApp{rig: g})
			must(t, err)
			defer r.Close()
			for message := range strings.Lines(messages) {
				c.receive("orders/o1", []byte(message))
				r.receive("riders/r1/inbox", []byte(message))
				r.count(message)
			}
			if synctest.Wait(); !json.Valid([]byte(r.Verdicts())) {
				t.Errorf("the verdicts are %s", r.Verdicts())
			}
		})
	})
}
