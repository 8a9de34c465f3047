//go:build unix

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A scramble is riders who answer offers in every way at once, through two nodes that may be dead or frozen.
type scramble struct {
	t     *testing.T
	nodes []*node
	calls sync.WaitGroup

	mu       sync.Mutex
	orders   []string
	answered map[string]map[string]bool // by offer, the verbs that got a 200
}

// try calls either node. If that is slow the caller moves on, and the call lands whenever the node wakes.
func (s *scramble) try(token, method, path string, body any, then func(answer)) answer {
	got, n := make(chan answer, 1), s.nodes[rand.IntN(2)]
	s.calls.Go(func() {
		a := n.try(token, method, path, body)
		if a.status == http.StatusOK && then != nil {
			then(a)
		}
		got <- a
	})
	select {
	case a := <-got:
		return a
	case <-time.After(time.Second):
		return answer{}
	}
}

func (s *scramble) reply(rider string, o offer, verb string) {
	s.try(token("rider", rider), "POST", "/v1/offers/"+o.ID+"/"+verb, nil, func(answer) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.answered[o.ID] == nil {
			s.answered[o.ID] = map[string]bool{}
		}
		s.answered[o.ID][verb] = true
	})
}

func (s *scramble) ride(ctx context.Context, id string, lat float64) {
	me := token("rider", id)
	for step := 0; ctx.Err() == nil; step++ {
		time.Sleep(150 * time.Millisecond)
		if step%10 == 0 {
			s.try(me, "POST", "/v1/riders/"+id+"/fixes", at(-time.Minute, lat), nil)
		}
		if a := s.try(me, "GET", "/v1/riders/"+id+"/offers", nil, nil); a.status == http.StatusOK {
			for _, o := range decode[struct{ Offers []offer }](s.t, a.body).Offers {
				if rand.IntN(5) == 0 { // at about the last moment
					time.Sleep(time.Until(time.UnixMilli(o.ExpiresAt - 50 + rand.Int64N(100))))
				}
				var both sync.WaitGroup
				for _, stop := range o.Stops { // an order that they hold already is picked up in the same moment
					if stop.Type == "pickup" && !slices.Contains(o.Orders, stop.Order) {
						both.Go(func() {
							s.try(me, "POST", "/v1/orders/"+stop.Order+"/events", object{"id": o.ID, "type": "pickup"}, nil)
						})
					}
				}
				for _, verb := range [][]string{{"accept", "accept"}, {"accept", "accept"}, {"accept", "decline"}, {"decline"}}[rand.IntN(4)] {
					both.Go(func() { s.reply(id, o, verb) })
				}
				both.Wait()
			}
		}
		if step%4 > 0 {
			continue
		}
		if a := s.try(me, "GET", "/v1/riders/"+id, nil, nil); a.status == http.StatusOK {
			for _, event := range []string{"pickup", "deliver"} {
				for _, order := range decode[rider](s.t, a.body).Orders {
					s.try(me, "POST", "/v1/orders/"+order+"/events", object{"id": fmt.Sprint(event, step), "type": event}, nil)
				}
			}
		}
	}
}

// order places orders at three restaurants, and cancels a few, for as long as ctx lasts.
func (s *scramble) order(ctx context.Context) {
	for i := 0; ctx.Err() == nil; i++ {
		id, body := fmt.Sprint("o", i), orderBody("c1", "")
		body["restaurant"] = fmt.Sprint("k", i%3)
		for s.try(service, "PUT", "/v1/orders/"+id, body, nil).status/100 != 2 && s.t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		s.orders = append(s.orders, id)
		if time.Sleep(100 * time.Millisecond); i%10 == 0 {
			s.try(agent, "POST", "/v1/orders/"+id+"/events", object{"id": "cancel", "type": "cancel"}, nil)
		}
	}
}

// awaitOffersFrom waits until a node has made some more offers, for which it must hold the lease.
func awaitOffersFrom(n *node) {
	n.t.Helper()
	from := n.gauge("tiffin_offers_made_total")
	eventually(n.t, "a dispatcher has taken over", func() bool { time.Sleep(100 * time.Millisecond); return n.gauge("tiffin_offers_made_total") > from })
	eventually(n.t, "it goes on", func() bool { time.Sleep(100 * time.Millisecond); return n.gauge("tiffin_offers_made_total") > from+15 })
}

func TestDispatchersThatAreKilledAndPausedNeverDoubleOrForgetAnOrder(t *testing.T) {
	t.Parallel()
	d := newCluster(t).start("--dispatch-every", "100ms", "--offer-for", "600ms")
	s := &scramble{t: t, nodes: []*node{d.riders, d.watchers}, answered: map[string]map[string]bool{}}
	riding, stopRiding := context.WithCancel(t.Context())
	ordering, stopOrdering := context.WithCancel(riding)
	var riders, customers sync.WaitGroup
	defer func() { stopRiding(); riders.Wait() }()
	for i := range 12 {
		id := fmt.Sprint("r", i)
		d.riders.startShift(id)
		riders.Go(func() { s.ride(riding, id, 17.71+float64(i)/2000) })
	}
	customers.Go(func() { s.order(ordering) })

	first, second := d.riders, d.watchers
	eventually(t, "offers are being made", func() bool {
		first, second = second, first
		return first.gauge("tiffin_offers_made_total") > 15
	})
	must(t, first.cmd.Process.Signal(syscall.SIGSTOP))
	awaitOffersFrom(second)
	must(t, first.cmd.Process.Signal(syscall.SIGCONT)) // it still believes that it has the lease, and has old answers to take
	awaitOffersFrom(second)
	second.kill()
	awaitOffersFrom(first)
	second.start()
	stopOrdering()
	customers.Wait()

	for _, id := range s.orders {
		eventually(t, id+" has ended", func() bool {
			state := decode[order](t, first.call(agent, "GET", "/v1/orders/"+id, nil).body).State
			return state == "DELIVERED" || state == "CANCELLED"
		})
	}
	stopRiding()
	riders.Wait()
	s.calls.Wait()
	s.audit(first)
}

// A hold is the time for which a rider had an order to pick up.
type hold struct {
	order, trip string
	from, to    int64
	ended       int64 // after to, if the food was in the bag meanwhile
}

func (s *scramble) audit(n *node) {
	holds, outcomes := map[string][]hold{}, map[string]int{}
	for _, id := range s.orders {
		var takers []string
		var lastClosed int64
		account := n.account(id)
		for _, o := range account.Offers {
			outcomes[o.Outcome]++
			if o.Outcome == "accepted" {
				takers = append(takers, o.Rider)
			}
			if told := s.answered[o.ID]; told["accept"] && o.Outcome != "accepted" || told["decline"] && o.Outcome != "declined" || o.MadeAt < lastClosed {
				s.t.Errorf("%s: an offer overlaps the one before, or its rider was told %v: %+v", id, told, account)
			}
			lastClosed = o.ClosedAt
		}
		var assigned []string
		h := hold{order: id, trip: decode[struct{ Trip string }](s.t, n.call(agent, "GET", "/v1/orders/"+id, nil).body).Trip}
		for _, e := range decode[struct {
			Events []struct {
				Type, Rider string
				At          int64
			}
		}](s.t, n.call(agent, "GET", "/v1/orders/"+id+"/events", nil).body).Events {
			switch {
			case e.Type == "assign":
				assigned, h.from = append(assigned, e.Rider), e.At
			case h.from > 0 && h.to == 0 && (e.Type == "pickup" || e.Type == "cancel"):
				h.to = e.At
			}
			h.ended = e.At
		}
		if len(assigned) > 0 {
			holds[assigned[0]] = append(holds[assigned[0]], h)
		}
		if len(takers) > 1 || !slices.Equal(takers, assigned) {
			s.t.Errorf("%s was accepted by %v, and assigned to %v", id, takers, assigned)
		}
	}
	for rider, all := range holds {
		slices.SortFunc(all, func(a, b hold) int { return cmp.Or(cmp.Compare(a.from, b.from), strings.Compare(a.order, b.order)) })
		for i, h := range all {
			// A rider may leave one order of a bag behind and come back for it. Only then, or before, can more join it.
			bag := slices.DeleteFunc(slices.Clone(all), func(o hold) bool { return o.trip != h.trip || o.from >= h.from })
			onTheRoad := slices.ContainsFunc(bag, func(o hold) bool { return o.to < h.from && h.from < o.ended })
			if onTheRoad || len(bag) > 0 && !slices.ContainsFunc(bag, func(o hold) bool { return o.to >= h.from }) {
				s.t.Errorf("%s got %+v for a bag that had left the restaurant: %+v", rider, h, bag)
			}
			together := slices.DeleteFunc(slices.Clone(all[:i]), func(earlier hold) bool { return earlier.to <= h.from })
			if len(together) >= 3 || slices.ContainsFunc(together, func(other hold) bool { return other.trip != h.trip }) {
				s.t.Errorf("%s got %+v while they still had to pick up %+v", rider, h, together)
			}
		}
	}
	if s.t.Logf("%d orders were offered with the outcomes %v", len(s.orders), outcomes); outcomes["accepted"] == 0 || outcomes["declined"] == 0 || outcomes["expired"] == 0 {
		s.t.Error("some outcome never came about")
	}
}
