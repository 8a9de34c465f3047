package e2e

import (
	"bufio"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

type phoneContact struct {
	Connected      bool
	LastDisconnect struct{ Reason string } `json:"last_disconnect"`
}

func (n *node) contactWith(rider string) phoneContact {
	n.t.Helper()
	return decode[phoneContact](n.t, n.call(agent, "GET", "/v1/riders/"+rider+"/diagnosis", nil).body)
}

func TestTheEndOfAnOldConnectionLeavesTheRiderOnline(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.startShift("r1")
		d.riders.importOrder("o1", "c1", "r1")
		customer := d.watchers.watch(token("customer", "c1"), "orders/o1")
		old := d.riders.dial(4)
		old.logIn(old.helloWithWill(token("rider", "r1"), "before the tunnel", "riders/r1/fix", object{"_type": "lwt"}))
		current := d.riders.connectAs(4, token("rider", "r1"), "after the tunnel")
		current.publish("riders/r1/fix", at(5*time.Second, 17.72))

		old.conn.Close()
		eventually(t, "the old connection has ended", func() bool { return d.riders.contactWith("r1").LastDisconnect.Reason != "" })
		next := at(0, 17.7201)
		current.publish("riders/r1/fix", next)
		customer.sees(next)
		if contact, r := d.riders.contactWith("r1"), d.watchers.rider("r1"); !contact.Connected || !r.OnShift {
			t.Errorf("the rider is %+v, %+v", contact, r)
		}
	})
}

func TestAClientIDBelongsToItsTokensSubject(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		for _, id := range []string{"phone", "inline"} {
			first := d.riders.connectAs(5, token("rider", "r1"), id)
			first.subscribe("riders/r1/inbox")
			var borrowers []*client
			for _, caller := range []string{"rider r2", "customer r1"} {
				c := d.riders.dial(5)
				resume := c.hello(tokenOfCaller(caller), id, 0)
				resume.body[len(c.protocol())] &^= 0x02 // not a clean start
				if c.send(resume); !slices.Equal(c.await(pConnack).body[:2], []byte{0, 0}) {
					t.Errorf("%s was refused, or given a session, under the client id %q", caller, id)
				}
				borrowers = append(borrowers, c)
			}
			d.riders.importOrder("for-"+id, "c1", "r1")
			first.until(func(u update) bool { return slices.Contains(tripOf(u), "for-"+id+" ACCEPTED") })

			second := d.riders.connectAs(5, token("rider", "r1"), id)
			first.dismissed(rcTakenOver)
			for _, c := range append(borrowers, second) {
				c.hearsNothing("a client that never subscribed")
			}
		}
	})
}

func TestAConnectionEndsWhenItsTokenExpires(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.startShift("r1")
		d.riders.importOrder("o1", "c1", "r1")
		for ttl := 2 * time.Second; ; ttl *= 2 { // on a busy machine a token may expire before it is used
			earliest := time.Now().Add(ttl).Truncate(time.Second)
			riders, customers := tokenFor("rider", "r1", ttl), tokenFor("customer", "c1", ttl)
			phone, watcher := d.riders.dial(5), d.watchers.dial(5)
			phone.send(phone.hello(riders, "", 0), phone.message("riders/r1/fix", 1, at(0, 17.72)))
			watcher.send(watcher.hello(customers, "", 0), build(pSubscribe, u16(1), watcher.properties(), str("orders/o1"), []byte{0}))
			heard := [][]packet{phone.closed(), watcher.closed()}
			if time.Now().Before(earliest) {
				t.Fatalf("the connections ended before their tokens did: %x", heard)
			}
			if len(heard[0]) < 3 || len(heard[1]) < 3 {
				continue
			}
			for _, packets := range heard {
				if last := packets[len(packets)-1]; last.head != pDisconnect || last.body[0] != rcNotAuthorized {
					t.Errorf("a connection ended with %x", last)
				}
			}
			if v5, v4 := d.riders.knock(5, riders), d.riders.knock(4, riders); v5 != rcNotAuthorized || v4 != 5 {
				t.Errorf("the expired token got CONNACK %#x and %#x", v5, v4)
			}
			eventually(t, "support can see why the rider is gone", func() bool {
				contact := d.riders.contactWith("r1")
				return !contact.Connected && strings.Contains(contact.LastDisconnect.Reason, "expired")
			})
			return
		}
	})
}

func TestAWatcherWhoStopsReadingHoldsNobodyUpAndSkipsToTheNewest(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		// Many orders with long ids fill the stalled watcher's socket in few fixes.
		const orders, fixes = 10, 250
		d.riders.startShift("r1")
		stalled := d.watchers.connect(agent)
		var topic string
		for i := range orders {
			topic = "orders/" + d.riders.importOrder(fmt.Sprint(strings.Repeat("🍛", 127), i), "c1", "r1").ID
			stalled.subscribe(topic)
		}
		phone, attentive := d.riders.connect(token("rider", "r1")), d.watchers.watch(token("customer", "c1"), topic)
		f := at(10*time.Second, 17.72)
		for range fixes {
			f.TS += 10
			phone.send(phone.message("riders/r1/fix", 0, f))
			attentive.sees(f)
		}

		positions, newest := 0, map[string]int64{}
		for caughtUp := 0; caughtUp < orders; {
			u := stalled.next()
			if u.Type != "position" {
				continue
			}
			if u.TS <= newest[u.Topic] {
				t.Fatalf("a position went back from %d to %d", newest[u.Topic], u.TS)
			}
			if positions, newest[u.Topic] = positions+1, u.TS; u.TS == f.TS {
				caughtUp++
			}
		}
		if positions == orders*fixes {
			t.Error("every position was kept for the stalled watcher")
		}
	})
}

func TestEveryoneGetsInWhenAllReconnectAtOnce(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		const crowd = 2000
		d.riders.startShift("r1")
		d.riders.importOrder("o1", "c1", "r1")
		d.restart()
		phone, customer := d.riders.connect(token("rider", "r1")), d.watchers.watch(token("customer", "c1"), "orders/o1")

		attempt := func(id string) (in bool) {
			conn, err := net.DialTimeout("tcp", d.riders.mqtt, patience)
			if err != nil {
				return false
			}
			t.Cleanup(func() { conn.Close() })
			c := &client{version: 5, conn: conn, in: bufio.NewReaderSize(conn, 64)}
			_ = c.write(c.hello(token("rider", id), "phone", 60)) // if this fails, so does the read
			connack, err := c.read(2 * patience)                  // it may be the last of the crowd
			if err == nil && connack.body[1] != 0 && connack.body[1] != rcUnavailable {
				t.Errorf("%s was refused with %#x", id, connack.body[1])
			}
			return err == nil && connack.body[1] == 0
		}
		var all sync.WaitGroup
		defer all.Wait()
		for i := range crowd {
			all.Go(func() {
				for range 5 {
					if attempt(fmt.Sprint("crowd-", i)) {
						return
					}
				}
				t.Errorf("rider %d never got in", i)
			})
		}
		f := at(0, 17.72)
		if code := phone.publish("riders/r1/fix", f); code != 0 {
			t.Errorf("amid the crowd, a fix got PUBACK %#x", code)
		}
		customer.sees(f)
	})
}

func TestAFullServerIsUnavailableToNewcomersOnly(t *testing.T) {
	t.Parallel()
	n := serve(t, "--max-connections", "2", "--connect-timeout", "10m")
	for range 5 {
		n.dial(5) // a stranger who says nothing takes nobody's place
	}
	first, second := n.connectAs(5, token("rider", "r1"), "phone"), n.connectAs(5, token("rider", "r2"), "phone")
	for version, want := range map[byte]byte{3: 3, 4: 3, 5: rcUnavailable} {
		if code := n.knock(version, token("rider", "r3")); code != want {
			t.Errorf("MQTT level %d: a full server answered %#x", version, code)
		}
	}
	n.connectAs(5, token("rider", "r1"), "phone")
	first.dismissed(rcTakenOver)
	second.send(build(pDisconnect))
	eventually(t, "the place is free", func() bool { return n.knock(5, token("rider", "r3")) == 0 })
}
