package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

// tripOf is a trip's orders, each as "id STATE".
func tripOf(u update) (orders []string) {
	for _, o := range u.Orders {
		orders = append(orders, fmt.Sprint(o.ID, " ", o.State))
	}
	slices.Sort(orders)
	return orders
}

func TestARidersInboxHoldsTheOrdersTheyCarry(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		open := func(id string, want ...string) *client {
			t.Helper()
			inbox := d.watchers.watch(token("rider", id), "riders/"+id+"/inbox")
			if u := inbox.next(); u.Type != "trip" || !slices.Equal(tripOf(u), want) {
				t.Fatalf("the inbox of %s began with %+v, not %v", id, u, want)
			}
			return inbox
		}
		becomes := func(inbox *client, want ...string) {
			t.Helper()
			inbox.until(func(u update) bool { return u.Type == "trip" && slices.Equal(tripOf(u), want) })
		}
		first, second, idle := open("r1"), open("r2"), open("r3")

		d.riders.importOrder("o1", "c1", "r1")
		d.riders.importOrder("o2", "c2", "r1")
		d.riders.move(token("restaurant", "k1"), "o1", object{"id": "1", "type": "ready"})
		becomes(first, "o1 READY", "o2 ACCEPTED")
		open("r1", "o1 READY", "o2 ACCEPTED")

		d.riders.move(agent, "o2", object{"id": "2", "type": "assign", "rider": "r2"})
		becomes(first, "o1 READY")
		becomes(second, "o2 ACCEPTED")

		d.riders.move(token("rider", "r1"), "o1", object{"id": "3", "type": "pickup"})
		d.riders.move(token("rider", "r1"), "o1", object{"id": "4", "type": "deliver"})
		d.riders.move(token("customer", "c2"), "o2", object{"id": "5", "type": "cancel"})
		becomes(first)
		becomes(second)
		open("r1")
		idle.hearsRate("off", 0)
		idle.hearsNothing("a rider with no orders")
	})
}

// hearsRate checks the next message that is not a trip.
func (c *client) hearsRate(activity string, interval int) {
	c.t.Helper()
	for {
		if len(c.unread) == 0 {
			c.unread = append(c.unread, c.await(pPublish))
		}
		body := c.unread[0].body
		if c.next().Type == "trip" {
			continue
		}
		got := decode[object](c.t, body[bytes.IndexByte(body, '{'):])
		if want := (object{"type": "rate", "activity": activity, "interval_ms": float64(interval)}); !maps.Equal(got, want) {
			c.t.Fatalf("got %v, not %v", got, want)
		}
		return
	}
}

func TestAPhoneIsToldHowOftenToReportAsItsRidersDayGoesOn(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		bearer := token("rider", "r1")
		phone := d.riders.watch(bearer, "riders/r1/inbox")
		if u := phone.next(); u.Type != "trip" {
			t.Fatalf("the inbox began with %+v", u)
		}
		minutesAgo := time.Duration(20)
		rideTo := func(lats ...float64) { // the counter is at 17.71 and the door at 17.726
			for _, lat := range lats {
				minutesAgo--
				phone.publish("riders/r1/fix", at(minutesAgo*time.Minute, lat))
			}
		}
		phone.hearsRate("off", 0)
		d.watchers.startShift("r1")
		phone.hearsRate("idle", 12000)
		rideTo(17.70)
		d.watchers.importOrder("o1", "c1", "r1")
		phone.hearsRate("riding", 4000)
		rideTo(17.705, 17.7093, 17.7089, 17.7093, 17.7089, 17.71)
		phone.hearsRate("counter", 12000)
		d.watchers.move(bearer, "o1", object{"id": "1", "type": "pickup"})
		phone.hearsRate("riding", 4000)

		elsewhere := d.watchers.watch(service, "riders/r1/inbox") // on a node that gets none of the fixes
		elsewhere.hearsRate("riding", 4000)
		rideTo(17.72, 17.725)
		phone.hearsRate("near", 2000)
		elsewhere.hearsRate("near", 2000)
		d.watchers.watch(bearer, "riders/r1/inbox").hearsRate("near", 2000)

		d.watchers.move(bearer, "o1", object{"id": "2", "type": "deliver"})
		phone.hearsRate("idle", 12000)
		d.watchers.call(bearer, "PUT", "/v1/riders/r1/shift", object{"on": false})
		phone.hearsRate("off", 0)
		phone.hearsNothing("a rider who has gone home")
	})
}

func TestARestaurantsInboxHoldsItsOpenOrders(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		kitchen := token("restaurant", "k1")
		d.riders.startShift("r1")
		d.riders.importOrder("o1", "c1", "r1")
		d.riders.importOrder("o2", "c1", "")
		d.riders.importOrder("over", "c1", "")
		d.riders.move(agent, "over", object{"id": "1", "type": "cancel"})
		inbox, rival := d.watchers.watch(kitchen, "restaurants/k1/inbox"), d.watchers.watch(token("restaurant", "k2"), "restaurants/k2/inbox")
		if a, b := inbox.next(), inbox.next(); a.Type != "state" || a.ID != "o1" || b.ID != "o2" {
			t.Fatalf("the inbox began with %+v and %+v", a, b)
		}

		d.riders.post("r1", at(0, 17.72))
		seen := inbox.reaches(d.riders.importOrder("o3", "c2", ""))
		seen = append(seen, inbox.reaches(d.riders.move(kitchen, "o1", object{"id": "2", "type": "ready"}))...)
		seen = append(seen, inbox.reaches(d.riders.move(agent, "o2", object{"id": "3", "type": "cancel"}))...)
		if slices.ContainsFunc(seen, func(u update) bool { return u.Type != "state" }) || seen[len(seen)-1].State != "CANCELLED" {
			t.Errorf("the inbox went on with %+v", seen)
		}
		rival.hearsNothing("another restaurant")

		if now := d.watchers.watch(kitchen, "restaurants/k1/inbox").rest(); len(now) != 2 || now[0].State != "READY" || now[1].ID != "o3" {
			t.Errorf("a new subscription began with %+v", now)
		}
	})
}
