package e2e

import (
	"database/sql"
	enc "encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// A stubbornPhone sends numbered fixes, and after a crash starts again from the first that was not acknowledged.
type stubbornPhone struct {
	rider       string
	first       int64 // the ts of fix 0
	acked, sent int
}

func (p *stubbornPhone) fix(i int) fix {
	return fix{TS: p.first + int64(i)*10, Lat: 17.72 + float64(i%100)/1e6, Lon: 83.30}
}

// run keeps several fixes in flight until so many are acknowledged, or the connection ends.
func (p *stubbornPhone) run(c *client, until int, progress func()) {
	for next, id := p.acked, uint16(1); p.acked < until; p.acked, id = p.acked+1, id%0xffff+1 {
		for ; next < min(until, p.acked+16); next++ {
			if p.sent = max(p.sent, next+1); c.write(c.message("riders/"+p.rider+"/fix", 1, p.fix(next))) != nil {
				return
			}
		}
		ack, err := c.read(patience)
		if err != nil {
			return
		}
		if ack.head != pPuback || enc.BigEndian.Uint16(ack.body) != id {
			c.t.Errorf("awaiting PUBACK %d, got %#x %q", id, ack.head, ack.body)
			return
		}
		progress()
	}
}

// A stubbornBackend takes one order after another through orderSteps, and repeats a call that got no answer. An assign
// that was lost or applied twice would stop no later step, so the timeline has to tell.
type stubbornBackend struct {
	name  string
	acked int
}

var orderSteps = []string{"import", "assign", "assign", "pickup", "deliver"}

func (b *stubbornBackend) order(step int) string {
	return fmt.Sprint(b.name, "-", step/len(orderSteps))
}

func (b *stubbornBackend) run(n *node, until int, progress func()) {
	for ; b.acked < until; b.acked++ {
		var a answer
		if id, step := b.order(b.acked), b.acked%len(orderSteps); step == 0 {
			a = n.try(service, "PUT", "/v1/orders/"+id, orderBody("c1", ""))
		} else {
			a = n.tryEvent(service, id, object{"id": fmt.Sprint(step), "type": orderSteps[step], "rider": fmt.Sprint(b.name, step)})
		}
		if a.status/100 != 2 {
			if a.status != 0 {
				n.t.Errorf("step %d of %s got %d %s", b.acked, b.name, a.status, a.body)
			}
			return
		}
		progress()
	}
}

func TestWhatWasAcknowledgedSurvivesFiftyCrashesExactlyOnce(t *testing.T) {
	t.Parallel()
	const most = 1_000_000 // fixes or calls from one client, which no run reaches
	n := serve(t)
	phones, backends := make([]stubbornPhone, 8), []stubbornBackend{{name: "a"}, {name: "b"}}
	for i := range phones {
		phones[i] = stubbornPhone{rider: fmt.Sprint("r", i), first: ago(24 * time.Hour)}
		n.startShift(phones[i].rider)
	}
	for round := range 50 {
		var (
			load        sync.WaitGroup
			connections []*client
		)
		for _, p := range phones {
			connections = append(connections, n.connect(token("rider", p.rider)))
		}
		// The crash comes a random time after the first acknowledgement, of a fix and of an order change by turns.
		acked := [2]chan struct{}{make(chan struct{}), make(chan struct{})}
		fixAcked, orderAcked := sync.OnceFunc(func() { close(acked[0]) }), sync.OnceFunc(func() { close(acked[1]) })
		for i := range phones {
			load.Go(func() { phones[i].run(connections[i], most, fixAcked) })
		}
		for i := range backends {
			load.Go(func() { backends[i].run(n, most, orderAcked) })
		}
		select {
		case <-acked[round%2]:
			time.Sleep(rand.N(60 * time.Millisecond))
		case <-time.After(patience):
			t.Error("nothing was acknowledged")
		}
		n.kill()
		if load.Wait(); t.Failed() {
			t.Fatalf("in round %d", round)
		}
		n.start()
	}

	var fixes, changes int
	for _, p := range phones {
		p.run(n.connect(token("rider", p.rider)), p.sent, func() {})
		history := n.history(p.rider)
		if fixes += p.acked; len(history) != p.sent {
			t.Fatalf("%+v has %d fixes in history", p, len(history))
		}
		for i, f := range history {
			if !f.is(p.fix(i)) || f.Verdict != "live" {
				t.Fatalf("fix %d of %s is %+v", i, p.rider, f)
			}
		}
		n.awaitPosition(p.rider, p.fix(p.sent-1))
	}
	for _, b := range backends {
		b.run(n, (b.acked/len(orderSteps)+1)*len(orderSteps), func() {})
		changes += b.acked
		for step := 0; step < b.acked; step += len(orderSteps) {
			steps := n.timeline(b.order(step))
			if !slices.EqualFunc(steps, orderSteps, func(s timelineStep, kind string) bool { return s.Type == kind }) || steps[4].Version != 5 {
				t.Fatalf("the timeline of %s is %+v", b.order(step), steps)
			}
		}
	}
	t.Logf("%d fixes and %d order changes", fixes, changes)
	n.checkIntegrity()
}

// checkIntegrity kills the node, and has SQLite check its files.
func (n *node) checkIntegrity() {
	n.t.Helper()
	n.kill()
	for _, file := range []string{"orders.db", "journal.db"} {
		db, err := sql.Open("sqlite", "file:"+filepath.Join(n.data, file)+"?mode=rw")
		must(n.t, err)
		var verdict string
		if err := db.QueryRow(`PRAGMA integrity_check`).Scan(&verdict); err != nil || verdict != "ok" {
			n.t.Errorf("%s: %s %v", file, verdict, err)
		}
		must(n.t, db.Close())
	}
}
