package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

type timelineStep struct {
	ID, Type, Role, By, State, Rider string
	At, Version                      int64
}

func (n *node) timeline(id string) []timelineStep {
	n.t.Helper()
	return decode[struct{ Events []timelineStep }](n.t, n.call(agent, "GET", "/v1/orders/"+id+"/events", nil).body).Events
}

func (n *node) tryEvent(token, id string, event object) answer {
	return n.try(token, "POST", "/v1/orders/"+id+"/events", event)
}

// allAtOnce makes so many calls at the same moment, on both nodes by turns.
func (d deployment) allAtOnce(calls int, call func(n *node, i int) answer) []answer {
	var all sync.WaitGroup
	answers := make([]answer, calls)
	for i := range answers {
		all.Go(func() { answers[i] = call([]*node{d.riders, d.watchers}[i%2], i) })
	}
	all.Wait()
	return answers
}

func TestAnOrderIsImportedOnce(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		put := func(id string, changes object) answer {
			body := orderBody("c1", "r1")
			maps.Copy(body, changes)
			return d.riders.try(service, "PUT", "/v1/orders/"+id, body)
		}
		statuses := map[int]int{}
		for _, a := range d.allAtOnce(8, func(n *node, _ int) answer { return n.try(service, "PUT", "/v1/orders/o1", orderBody("c1", "r1")) }) {
			statuses[a.status]++
			if o := decode[order](t, a.body); o.ID != "o1" || o.State != "ACCEPTED" || o.Version != 1 || o.Customer != "c1" || o.Rider != "r1" {
				t.Errorf("imported as %s", a.body)
			}
		}
		if !maps.Equal(statuses, map[int]int{http.StatusCreated: 1, http.StatusOK: 7}) {
			t.Errorf("the answers were %v", statuses)
		}
		moved := d.riders.move(service, "o1", object{"id": "1", "type": "assign", "rider": "r2"})
		if a := put("o1", nil); a.status != http.StatusOK || decode[order](t, a.body) != moved {
			t.Errorf("a late repeat got %d %s", a.status, a.body)
		}
		for _, other := range []object{{"customer": "c2"}, {"rider": "r2"}, {"restaurant": "k2"}, {"ready_at": ago(0)}, {"dropoff": object{"lat": 1, "lon": 1}}} {
			if o := put("o1", other).refusal(t, http.StatusConflict, "exists"); o != moved {
				t.Errorf("with %v came %+v", other, o)
			}
		}
		for _, bad := range []object{
			{"customer": ""},
			{"customer": nil},
			{"rider": "a/b"},
			{"ready_at": ago(0) / 1000},
			{"pickup": nil},
			{"pickup": object{"lat": 17.72}},
			{"pickup": object{"lat": 86, "lon": 1}},
			{"dropoff": object{"lat": 0, "lon": 0}},
		} {
			put("o2", bad).refusal(t, http.StatusUnprocessableEntity, "invalid")
		}
		d.watchers.try(service, "GET", "/v1/orders/o2", nil).refusal(t, http.StatusNotFound, "not_found")
		if a := put("o2", object{"rider": nil, "ready_at": nil, "tip": 20}); a.status != http.StatusCreated {
			t.Errorf("with null and unknown members: %d %s", a.status, a.body)
		}
	})
}

func TestOrdersMoveByTheRules(t *testing.T) {
	// The state and the rider are what the event leads to; a refusal stands in place of the state.
	type step struct{ role, by, event, state, rider string }
	stories := map[string][]step{
		"delivered": {
			{"restaurant", "k1", "accept", "not_allowed", ""},
			{"restaurant", "k1", "reject", "not_allowed", ""},
			{"service", "backend", "pickup", "not_allowed", ""},
			{"agent", "support", "unassign", "not_allowed", ""},
			{"agent", "support", "assign", "ACCEPTED", "a"},
			{"rider", "a", "deliver", "not_allowed", "a"},
			{"restaurant", "k1", "ready", "READY", "a"},
			{"agent", "support", "unassign", "READY", ""},
			{"agent", "support", "assign", "READY", "b"},
			{"rider", "b", "pickup", "PICKED_UP", "b"},
			{"restaurant", "k1", "ready", "not_allowed", "b"},
			{"agent", "support", "unassign", "not_allowed", "b"},
			{"agent", "support", "assign", "PICKED_UP", "c"},
			{"rider", "c", "deliver", "DELIVERED", "c"},
			{"customer", "c1", "cancel", "not_allowed", "c"},
		},
		"never-marked-ready": {
			{"service", "backend", "assign", "ACCEPTED", "d"}, {"rider", "d", "pickup", "PICKED_UP", "d"}, {"agent", "support", "cancel", "CANCELLED", "d"},
		},
		"cancelled": {{"customer", "c1", "cancel", "CANCELLED", ""}, {"agent", "support", "assign", "not_allowed", "e"}},
	}
	track(t, func(t *testing.T, d deployment) {
		for id, story := range stories {
			d.subcase(t, id, func(t *testing.T, d deployment) {
				o, when := d.riders.importOrder(id, "c1", ""), ago(time.Minute)
				var want []timelineStep
				for i, s := range story {
					event := object{"id": fmt.Sprint(i), "type": s.event, "rider": s.rider, "version": o.Version, "at": when}
					if s.state == "not_allowed" {
						if is := d.riders.tryEvent(token(s.role, s.by), id, event).refusal(t, http.StatusConflict, s.state); is.Version != o.Version || is.State != o.State {
							t.Fatalf("%+v was refused with %+v", s, is)
						}
						continue
					}
					before := o
					if o = d.riders.move(token(s.role, s.by), id, event); o.State != s.state || o.Rider != s.rider || o.Version != before.Version+1 {
						t.Fatalf("%+v gave %+v", s, o)
					}
					want = append(want, timelineStep{fmt.Sprint(i), s.event, s.role, s.by, s.state, s.rider, when, o.Version})
					for _, rider := range slices.DeleteFunc([]string{before.Rider, o.Rider}, func(r string) bool { return r == "" }) {
						carries := rider == o.Rider && o.State != "DELIVERED" && o.State != "CANCELLED"
						if r := d.watchers.rider(rider); slices.Contains(r.Orders, id) != carries {
							t.Fatalf("after %+v the rider is %+v", s, r)
						}
					}
				}
				if got := d.watchers.timeline(id); got[0].Type != "import" || !slices.Equal(got[1:], want) {
					t.Errorf("the timeline is %+v", got)
				}
			})
		}
		d.subcase(t, "an event that makes no sense changes nothing and uses up no id", func(t *testing.T, d deployment) {
			d.riders.importOrder("o1", "c1", "")
			for _, event := range []object{
				{"type": "cancel"},
				{"id": "", "type": "cancel"},
				{"id": strings.Repeat("e", 129), "type": "cancel"},
				{"id": "e", "type": "import"},
				{"id": "e", "type": "assign"},
				{"id": "e", "type": "assign", "rider": "a b"},
				{"id": "e", "type": "cancel", "at": ago(-time.Hour)},
			} {
				d.riders.tryEvent(agent, "o1", event).refusal(t, http.StatusUnprocessableEntity, "invalid")
			}
			cancel := object{"id": "e", "type": "cancel"}
			d.riders.tryEvent(agent, "none", cancel).refusal(t, http.StatusNotFound, "not_found")
			if o := d.riders.move(agent, "o1", cancel); o.Version != 2 {
				t.Errorf("then came %+v", o)
			}
		})
		d.subcase(t, "of conflicting events one wins", func(t *testing.T, d deployment) {
			for id, refusal := range map[string]string{"assign": "stale", "cancel": "not_allowed"} {
				d.riders.importOrder(id, "c1", "")
				var winners []order
				for _, a := range d.allAtOnce(16, func(n *node, i int) answer {
					event := object{"id": fmt.Sprint(i), "type": id, "rider": fmt.Sprint("racer", i)}
					if refusal == "stale" {
						event["version"] = 1
					}
					return n.tryEvent(agent, id, event)
				}) {
					if a.status == http.StatusOK {
						winners = append(winners, decode[order](t, a.body))
					} else if o := a.refusal(t, http.StatusConflict, refusal); o.Version != 2 {
						t.Errorf("a loser was shown %+v", o)
					}
				}
				if steps := d.watchers.timeline(id); len(winners) != 1 || len(steps) != 2 || steps[1].Rider != winners[0].Rider {
					t.Errorf("%+v won, and the timeline is %+v", winners, steps)
				}
			}
		})
		d.subcase(t, "copies of one event move an order once", func(t *testing.T, d deployment) {
			d.riders.importOrder("o2", "c1", "")
			for _, a := range d.allAtOnce(16, func(n *node, _ int) answer {
				return n.tryEvent(agent, "o2", object{"id": "e", "type": "assign", "rider": "f"})
			}) {
				if a.status != http.StatusOK || decode[order](t, a.body).Version != 2 {
					t.Errorf("a copy got %d %s", a.status, a.body)
				}
			}
		})
	})
}

func TestARepeatedEventGetsItsFirstAnswerEvenAfterARestart(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.importOrder("o1", "c1", "r1")
		r1 := token("rider", "r1")
		events := []struct {
			token  string
			event  object
			status int
		}{
			{r1, object{"id": "early", "type": "deliver"}, http.StatusConflict},
			{r1, object{"id": "ahead", "type": "pickup", "version": 3}, http.StatusConflict},
			{r1, object{"id": "1", "type": "pickup"}, http.StatusOK},
			{agent, object{"id": "1", "type": "assign", "rider": "r2"}, http.StatusOK}, // an id is its sender's own
		}
		var first []answer
		sendTwice := func() {
			for i, e := range slices.Concat(events, events) {
				a := d.riders.tryEvent(e.token, "o1", e.event)
				if first = append(first, a); a.status != e.status || !bytes.Equal(a.body, first[i%len(events)].body) {
					t.Fatalf("%v got %d %s, and at first %s", e.event, a.status, a.body, first[i%len(events)].body)
				}
			}
			if steps := d.watchers.timeline("o1"); len(steps) != 3 || steps[2].Rider != "r2" {
				t.Fatalf("the timeline is %+v", steps)
			}
		}
		sendTwice()
		d.restart()
		sendTwice()
	})
}

func TestAShiftChangeThatIsSentAgainLateUndoesNothing(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		on, off := func(age time.Duration) object { return object{"on": true, "at": ago(age)} }, object{"on": false, "at": ago(8 * time.Minute)}
		first, ahead := on(time.Hour), on(-2*time.Second)
		for i, step := range []struct {
			change  object
			onShift bool
		}{
			{first, true},
			{off, false},
			{first, false},
			{on(7 * time.Minute), true},
			{off, true},
			{object{"on": false}, false},
			{ahead, true},
			{object{"on": false}, false},
			{ahead, false},
		} {
			if r := decode[rider](t, d.riders.call(service, "PUT", "/v1/riders/r1/shift", step.change).body); r.OnShift != step.onShift {
				t.Fatalf("after change %d, on_shift is %v", i, r.OnShift)
			}
		}
	})
}
