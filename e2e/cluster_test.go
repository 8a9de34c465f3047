package e2e

import (
	"bytes"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tiffin/internal/need"
)

func printed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var problems bytes.Buffer
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, &problems)
	}
	return strings.TrimSpace(string(out))
}

func TestOtherSystemsReadRedisKafkaAndTheArchiveWithTheirOwnTools(t *testing.T) {
	t.Parallel()
	c, folder := newCluster(t), t.TempDir()
	d := c.start("--archive", folder)
	for _, rider := range []string{"busy", "idle"} {
		d.riders.startShift(rider)
	}
	d.watchers.importOrder("o1", "c1", "busy")
	d.watchers.move(token("rider", "busy"), "o1", object{"id": "e1", "type": "pickup"})
	good, coarse := at(0, 17.7254), fix{TS: ago(time.Second), Lat: 17.73, Lon: 83.3, Acc: 900}
	d.riders.post("idle", at(0, 17.7264))
	d.riders.post("busy", []fix{good, coarse})

	for set, want := range map[string]string{"onshift": "busy\nidle", "free": "idle"} {
		if got := printed(t, need.Tool(t, "redis-cli", "-u", c.redis.URL,
			"GEOSEARCH", "riders:{177_833}:"+set, "FROMLONLAT", "83.3", "17.72", "BYRADIUS", "2", "km", "ASC")); got != want {
			t.Errorf("the %s set holds %q", set, got)
		}
	}

	consume := func(topic string, records int) map[string][]string {
		byKey := map[string][]string{}
		for line := range strings.Lines(printed(t, need.Tool(t, "kafka-console-consumer", "--bootstrap-server", c.kafka, "--topic", c.prefix+topic,
			"--from-beginning", "--max-messages", fmt.Sprint(records), "--timeout-ms", "90000", "--property", "print.key=true"))) {
			key, value, _ := strings.Cut(line, "\t")
			byKey[key] = append(byKey[key], value)
		}
		return byKey
	}
	good.Verdict = "live"
	if records := consume("rider-locations", 3)["busy"]; len(records) != 2 ||
		decode[fix](t, []byte(records[0])).Verdict != "suspect" || decode[fix](t, []byte(records[1])) != good {
		t.Errorf("rider-locations holds %q", records)
	}
	if records := consume("order-events", 2)["o1"]; len(records) != 2 || !strings.Contains(records[1], `"event":"pickup"`) ||
		decode[order](t, []byte(records[1])) != (order{ID: "o1", State: "PICKED_UP", Customer: "c1", Rider: "busy", Version: 2}) {
		t.Errorf("order-events holds %q", records)
	}

	query := fmt.Sprintf(`SELECT DISTINCT epoch_ms(ts), lat, lon, verdict FROM read_parquet('%s/**/*.parquet', hive_partitioning = true)
		WHERE rider = 'busy' ORDER BY 1`, filepath.ToSlash(folder))
	eventually(t, "DuckDB finds the fixes in the archive", func() bool {
		out, _ := need.Tool(t, "duckdb", "-csv", "-noheader", "-c", query).Output() // it fails while there is no file
		return string(out) == fmt.Sprintf("%d,17.7300000,83.3000000,suspect\n%d,17.7254000,83.3000000,live\n", coarse.TS, good.TS)
	})
}

func TestEachOfAThousandRacesBetweenTwoNodesHasOneWinner(t *testing.T) {
	t.Parallel()
	d := newCluster(t).start()
	nodes := [2]*node{d.riders, d.watchers}
	race := func(method, path string, bodies [2]object) (answers [2]answer) {
		var both sync.WaitGroup
		for i, n := range nodes {
			both.Go(func() { answers[i] = n.try(service, method, path, bodies[i]) })
		}
		both.Wait()
		return answers
	}
	// Few riders, and swaps between them in both directions, make transactions meet on riders' locks as well.
	conflicts := [][2]object{
		{{"id": "a", "type": "pickup", "version": 1}, {"id": "b", "type": "cancel", "version": 1}},
		{{"id": "a", "type": "assign", "rider": "r0", "version": 1}, {"id": "b", "type": "assign", "rider": "r1", "version": 1}},
		{{"id": "a", "type": "pickup"}, {"id": "b", "type": "unassign"}},
		{{"id": "a", "type": "cancel"}, {"id": "b", "type": "cancel"}},
	}
	var workers sync.WaitGroup
	for worker := range 8 {
		workers.Go(func() {
			for i := worker; i < 1000 && !t.Failed(); i += 8 {
				path, body := fmt.Sprint("/v1/orders/o", i), orderBody("c1", fmt.Sprint("r", i%3))
				if a := race("PUT", path, [2]object{body, body}); a[0].status+a[1].status != 201+200 {
					t.Errorf("one import on both nodes got %d %s and %d %s", a[0].status, a[0].body, a[1].status, a[1].body)
				}
				a := race("POST", path+"/events", conflicts[i/8%len(conflicts)])
				if a[0].status != 200 {
					a[0], a[1] = a[1], a[0]
				}
				stored := nodes[i%2].try(service, "GET", path, nil)
				if a[0].status != 200 || a[1].status != 409 || stored.status != 200 {
					t.Errorf("race %d got %d %s and %d %s", i, a[0].status, a[0].body, a[1].status, a[1].body)
				} else if won, o := decode[order](t, a[0].body), decode[order](t, stored.body); o.Version != 2 || o.State != won.State || o.Rider != won.Rider {
					t.Errorf("race %d was won with %+v, and left %+v", i, won, o)
				}
				nodes[i%2].try(service, "POST", path+"/events", object{"id": "tidy", "type": "cancel"})
			}
		})
	}
	workers.Wait()
	for i := range 3 {
		if r := d.riders.rider(fmt.Sprint("r", i)); len(r.Orders) > 0 {
			t.Errorf("every order has ended, but %s carries %v", r.ID, r.Orders)
		}
	}
}

func TestNodesWithDifferentRolesMakeOneDeploymentOnRedisCluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.redis = need.RedisCluster(t)[0]
	riders, watchers, office := c.node("--roles", "gateway"), c.node("--roles", "gateway"), c.node("--roles", "orders,dispatch,archive")
	startAll(riders, watchers, office)
	if conn, err := net.Dial("tcp", office.mqtt); err == nil {
		conn.Close()
		t.Error("a node that is no gateway listens for MQTT")
	}
	office.startShift("r1")
	office.importOrder("o1", "c1", "r1")
	customer, sent := watchers.watch(token("customer", "c1"), "orders/o1"), at(0, 17.72)
	riders.connect(token("rider", "r1")).publish("riders/r1/fix", sent)
	customer.until(func(u update) bool { return u.fix == sent })
	office.move(agent, "o1", object{"id": "e1", "type": "cancel"})
	customer.until(func(u update) bool { return u.State == "CANCELLED" })
	for _, lease := range []string{`tiffin_lease_held{lease="outbox"}`, `tiffin_lease_held{lease="archive"}`} {
		eventually(t, "the office holds "+lease, func() bool { return office.gauge(lease) == 1 })
		if riders.gauge(lease) != -1 {
			t.Errorf("a gateway contends for %s", lease)
		}
	}
	if history := watchers.history("r1"); len(history) != 1 {
		t.Errorf("history is %v", history)
	}
}

func TestAClientIDThatConnectsToAnotherNodeReplacesItsOldConnection(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		old, stranger, current := d.riders.dial(5), d.riders.dial(5), d.watchers.dial(5)
		old.logIn(old.hello(token("rider", "r1"), "phone", 0))
		stranger.logIn(stranger.hello(token("rider", "r2"), "phone", 0))
		current.logIn(current.hello(token("rider", "r1"), "phone", 0))
		if last := old.closed(); len(last) != 1 || last[0].head != pDisconnect || last[0].body[0] != 0x8e {
			t.Errorf("the old connection ended with %v", last)
		}
		stranger.rest()
		current.rest()
	})
}

// A gateway hears of changes from Redis and from Kafka. This one can hear from neither: its Redis user may not use the
// nodes' channel, and no node relays the outbox.
func TestARightEndsAndAShiftBeginsEvenOnANodeThatHasNotHeardOfIt(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.redis = need.Redis(t, "user=deaf on >secret ~* +@all resetchannels &*{[^p]*")
	office := c.node("--roles", "gateway")
	deaf := c.node("--roles", "gateway", "--redis", "redis://deaf:secret@"+c.redis.Addr)
	startAll(office, deaf)
	phone := deaf.connect(token("rider", "r1"))
	office.startShift("r1")
	office.importOrder("o1", "c1", "r1")
	customer, during := deaf.watch(token("customer", "c1"), "orders/o1"), at(time.Second, 17.72)
	phone.publish("riders/r1/fix", during)
	customer.until(func(u update) bool { return u.fix == during })

	office.move(agent, "o1", object{"id": "e1", "type": "cancel"})
	office.importOrder("o2", "c2", "r1")
	next, after := deaf.watch(token("customer", "c2"), "orders/o2"), at(0, 17.7201)
	phone.publish("riders/r1/fix", after)
	next.until(func(u update) bool { return u.fix == after })
	if got := customer.rest(); len(got) > 0 {
		t.Fatalf("the first customer got %+v", got)
	}
	c.node("--roles", "orders").start()
	if u := customer.next(); u.State != "CANCELLED" {
		t.Fatalf("once the outbox was relayed, the first customer got %+v", u)
	}
}

func TestADrainSpreadsItsClosesAndServesEachConnectionUntilItsTurn(t *testing.T) {
	t.Parallel()
	n := newCluster(t).node("--drain-over", "2s")
	n.start()
	const size = 200
	var (
		ends    = make([]time.Time, size)
		clients sync.WaitGroup
	)
	for i := range size {
		c := n.connect(token("agent", fmt.Sprint("a", i)))
		clients.Go(func() {
			for {
				_ = c.write(build(pPingreq))
				if p, err := c.read(patience); err != nil || p.head != pPingresp {
					ends[i] = time.Now()
					return
				}
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
	start := time.Now()
	if code := n.stop(); code != 0 {
		t.Errorf("it exited with %d", code)
	}
	clients.Wait()
	// A slow machine can only make them later.
	slices.SortFunc(ends, time.Time.Compare)
	if half, last := ends[size/2].Sub(start), ends[size-1].Sub(start); half < 900*time.Millisecond || last < 1900*time.Millisecond {
		t.Errorf("half were closed after %v, and all after %v", half, last)
	}
}

func TestANodeThatDoesNotFitTheDeploymentIsRefused(t *testing.T) {
	t.Parallel()
	postgres := need.Database(t)
	serve(t, "--postgres", postgres).startShift("r1")
	c := newCluster(t)
	archive := t.TempDir()
	c.node("--archive", archive).start()
	ownSecret := c.node("--archive", archive)
	ownSecret.env = []string{"TIFFIN_SECRET="}
	for cause, n := range map[string]*node{
		"the same TIFFIN_SECRET":   ownSecret,
		"--redis and --kafka too":  newNode(t, "--postgres", postgres),
		"--roles splits a cluster": newNode(t, "--roles", "gateway"),
		"archive is not here":      c.node("--archive", t.TempDir()),
	} {
		n.launch()
		if <-n.exited; n.cmd.ProcessState.Success() || !strings.Contains(n.log.String(), cause) {
			t.Errorf("with %v it said %s", n.flags, &n.log)
		}
	}
	runs(t, 1, "the same --kafka and --kafka-prefix", append([]string{"serve", "--data", t.TempDir(), "--mqtt", "", "--http", need.Address(t)}, c.node("--kafka-prefix", c.prefix+"2").flags...)...)
}

func TestHistoryIsWholeWhenPartitionsHaveJustBeenAdded(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	n, riders := c.node(), strings.Fields("a b c d e f g h")
	send := func(age time.Duration) {
		for _, rider := range riders {
			n.startShift(rider)
			n.post(rider, at(age, 17.72))
		}
	}
	n.start()
	send(3 * time.Minute)
	eventually(t, "they are archived", func() bool { return n.gauge("tiffin_archive_fixes_total") == float64(len(riders)) })
	n.kill()
	n = c.node("--roles", "gateway")
	n.start()
	send(2 * time.Minute)
	n.kill()
	client, err := kgo.NewClient(kgo.SeedBrokers(c.kafka))
	must(t, err)
	defer client.Close()
	admin, topic := kadm.NewClient(client), c.prefix+"rider-locations"
	_, err = admin.UpdatePartitions(t.Context(), 7, topic)
	must(t, err)
	eventually(t, "the partitions are there", func() bool {
		ends, err := admin.ListEndOffsets(t.Context(), topic)
		return err == nil && ends.Error() == nil && len(ends[topic]) == 7
	})
	n.start()
	send(time.Minute)
	for _, rider := range riders {
		if history := n.history(rider); len(history) != 3 {
			t.Errorf("%s has %v", rider, history)
		}
	}
}
