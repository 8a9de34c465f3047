package e2e

import (
	"testing"
	"time"
)

func TestACustomerFollowsTheirOrderFromSnapshotToDoorstep(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.watchers.startShift("r1")
		d.riders.importOrder("o1", "c1", "r1")
		phone := d.riders.connect(token("rider", "r1"))
		first, second := at(5*time.Second, 17.7200), at(0, 17.7202)
		phone.publish("riders/r1/fix", first)

		customer := d.watchers.watch(token("customer", "c1"), "orders/o1")
		if u := customer.next(); u.Type != "state" || u.State != "ACCEPTED" || u.Version != 1 || u.Rider != "r1" {
			t.Fatalf("the snapshot began with %+v", u)
		}
		if u := customer.next(); u.Type != "position" || u.fix != first {
			t.Fatalf("the snapshot went on with %+v", u)
		}
		phone.publish("riders/r1/fix", second)
		if u := customer.next(); u.fix != second {
			t.Fatalf("after a fix came %+v", u)
		}
		for _, step := range [][2]string{{"pickup", "PICKED_UP"}, {"deliver", "DELIVERED"}} {
			d.riders.move(token("rider", "r1"), "o1", object{"id": step[0], "type": step[0]})
			if u := customer.next(); u.State != step[1] {
				t.Fatalf("after %s came %+v", step[0], u)
			}
		}
		if history := d.watchers.history("r1"); len(history) != 2 || history[1].TS != second.TS || history[1].Verdict != "live" {
			t.Fatalf("history is %+v", history)
		}
	})
}
