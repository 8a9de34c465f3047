package e2e

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"tiffin/internal/need"
)

func TestWhilePostgresIsAwayARiderCanMoveToAnotherNodeAndAWatcherIsToldToComeBack(t *testing.T) {
	t.Parallel()
	c, postgres := newCluster(t), need.Postgres(t)
	c.postgres = postgres.URL
	d := c.start("--roles", "gateway") // a relay's late news of the shift would let the backlog be judged without the database
	d.watchers.startShift("r1")
	d.watchers.importOrder("o1", "c1", "r1")
	customer := d.watchers.watch(token("customer", "c1"), "orders/o1")
	postgres.Kill(t)

	phone, backlog, current := d.riders.connect(token("rider", "r1")), at(time.Hour, 17.72), at(0, 17.72)
	phone.publish("riders/r1/fix", current)
	phone.send(phone.message("riders/r1/fix", 1, backlog)) // only the database knows whether this was in a shift
	next := at(-time.Second, 17.7201)
	phone.send(phone.message("riders/r1/fix", 1, next))
	customer.until(func(u update) bool { return u.fix == next })
	phone.rest() // which fails on an acknowledgement

	newcomer := d.watchers.connect(token("customer", "c1"))
	newcomer.send(build(pSubscribe, u16(1), newcomer.properties(), str("orders/o1"), []byte{0}))
	if last := newcomer.closed(); len(last) != 1 || last[0].head != pDisconnect {
		t.Errorf("a new watcher got %v", last)
	}
	postgres.Start(t)
	eventually(t, "the backlog is taken", func() bool {
		return strings.Contains(string(d.riders.try(service, "POST", "/v1/riders/r1/fixes", backlog).body), `"late"`)
	})
}

func TestWhileKafkaIsAwayAChangeWhoseCallFailedStillReachesWatchersAndSIGTERMExitsCleanly(t *testing.T) {
	t.Parallel()
	c, kafka := newCluster(t), need.Kafka(t)
	c.kafka = kafka.Addr
	d := c.start("--drain-timeout", "100ms")
	kafka.Kill(t)
	d.riders.startShift("r1")
	d.riders.importOrder("o1", "c1", "r1")
	customer := d.watchers.watch(token("customer", "c1"), "orders/o1")
	phone, sent := d.riders.connect(token("rider", "r1")), at(0, 17.72)
	phone.send(phone.message("riders/r1/fix", 1, sent))
	customer.until(func(u update) bool { return u.fix == sent })

	// A user who may not run scripts can't announce, but stays subscribed.
	redis := func(args ...string) {
		printed(t, need.Tool(t, "redis-cli", append([]string{"-u", c.redis.URL}, args...)...))
	}
	redis("ACL", "SETUSER", "default", "-@scripting")
	if a := d.riders.try(agent, "POST", "/v1/orders/o1/events", object{"id": "e1", "type": "cancel"}); a.status != 503 {
		t.Fatalf("a change that could not be made visible got %d %s", a.status, a.body)
	}
	redis("ACL", "SETUSER", "default", "+@all")
	customer.until(func(u update) bool { return u.State == "CANCELLED" })
	if code := d.riders.stop(); code != 0 {
		t.Errorf("it exited with %d", code)
	}
}

func TestFixesThatAreNotArchivedYetSurviveAMoveToKafka(t *testing.T) {
	t.Parallel()
	c, n := newCluster(t), serve(t)
	n.startShift("r1")
	sent := at(0, 17.72)
	n.post("r1", sent)
	n.kill()
	n.flags = []string{"--kafka", c.kafka, "--kafka-prefix", c.prefix, "--kafka-partitions", "2"}
	n.start()
	if history := n.history("r1"); len(history) != 1 || history[0].TS != sent.TS {
		t.Fatalf("history is %v", history)
	}
}

func TestANodeThatWaitsForAStoreStopsCleanly(t *testing.T) {
	t.Parallel()
	n := newNode(t, "--postgres", "postgres://"+need.Address(t)+"/tiffin")
	n.launch()
	eventually(t, "it says that it waits", func() bool { return strings.Contains(n.log.String(), "waiting for a server") })
	if code := n.stop(); code != 0 {
		t.Errorf("it exited with %d", code)
	}
}

func TestAStoresAddressThatIsWrittenWronglyIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	nobody, password := need.Address(t), "hunter2"
	for _, flags := range [][]string{
		{"--postgres", "host=127.0.0.1 password = " + password + " sslmode=bad"},
		{"--postgres", "postgres://" + nobody + "/" + password + "@127.0.0.1/tiffin"},
		{"--kafka", (&url.URL{Scheme: "kafka", User: url.UserPassword("u", password), Host: nobody}).String()},
		{"--redis", "redis://u:" + password + "%zz@" + nobody},
	} {
		n := newNode(t, flags...)
		n.launch()
		<-n.exited
		if said := n.log.String(); n.cmd.ProcessState.Success() || !strings.Contains(said, flags[0]) || strings.Contains(said, password) {
			t.Errorf("with %v it said %s", flags, said)
		}
	}
}
