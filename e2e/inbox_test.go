package e2e

import (
	"fmt"
	"slices"
	"testing"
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
			inbox.until(func(u update) bool { return slices.Equal(tripOf(u), want) })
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
		idle.hearsNothing("a rider with no orders")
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
