//go:build unix

package e2e

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tiffin/internal/need"
)

func TestAClusterUnderLoadLosesNothingAndRecoversByItselfFromEveryFault(t *testing.T) {
	t.Parallel()
	toPostgres, toRedis, toKafka, toS3 := newLink(t), newLink(t), newLink(t), newLink(t)
	postgres, redis, s3 := need.Postgres(t), need.Redis(t), need.S3(t)
	kafka := need.Kafka(t, "advertised.listeners=PLAINTEXT://"+toKafka.address)
	toKafka.to(kafka)
	// Only the first node's links to PostgreSQL and Redis can fail, so the nodes also disagree about who is there.
	common := []string{"--kafka", toKafka.address, "--kafka-keep", "0s", "--archive", "s3://tiffin", "--s3-endpoint", toS3.to(s3), "--archive-every", "2s"}
	a := newNode(t, append([]string{"--postgres", toPostgres.to(postgres), "--redis", toRedis.to(redis)}, common...)...)
	b := newNode(t, append([]string{"--postgres", postgres.URL, "--redis", redis.URL}, common...)...)
	a.env = []string{"AWS_ACCESS_KEY_ID=" + need.S3Key, "AWS_SECRET_ACCESS_KEY=" + need.S3Secret}
	b.env = a.env
	startAll(a, b)
	c := startConvoy(t, a, b, 30)
	c.awaitHealth()
	heapAtFirst := a.gauge("go_memstats_next_gc_bytes")

	const outage = 7 * time.Second // longer than a lease, and than the links' pings and most timeouts
	type fault struct {
		name         string
		begin, end   func()
		trackingGoes bool
	}
	stop := func(name string, s *need.Server, trackingGoes bool) fault {
		return fault{name + " is killed", func() { s.Kill(t) }, func() { s.Start(t) }, trackingGoes}
	}
	cut := func(name string, l *link, trackingGoes bool) fault {
		return fault{"the link to " + name + " is cut", func() { l.cut.Store(true) }, func() { l.cut.Store(false) }, trackingGoes}
	}
	slow := func(name string, l *link) fault {
		return fault{"the link to " + name + " is slow", func() { l.delay.Store(int64(150 * time.Millisecond)) }, func() { l.delay.Store(0) }, true}
	}
	signal := func(s syscall.Signal) func() { return func() { must(t, a.cmd.Process.Signal(s)) } }
	for _, f := range []fault{
		stop("Redis", redis, false), stop("Kafka", kafka, true), stop("PostgreSQL", postgres, true),
		cut("Redis", toRedis, false), cut("Kafka", toKafka, true), cut("PostgreSQL", toPostgres, true), cut("S3", toS3, true),
		slow("Redis", toRedis), slow("Kafka", toKafka), slow("PostgreSQL", toPostgres),
		{"a node freezes", signal(syscall.SIGSTOP), signal(syscall.SIGCONT), false},
		{"one node is killed", a.kill, a.start, true},
		{"the other node is killed", b.kill, b.start, true},
	} {
		t.Log(f.name)
		if f.begin(); f.trackingGoes {
			c.awaitTracking(outage)
		} else {
			time.Sleep(outage)
		}
		f.end()
		ended := time.Now()
		c.awaitHealth()
		heap := max(a.gauge("go_memstats_next_gc_bytes"), b.gauge("go_memstats_next_gc_bytes"))
		if t.Logf("  all was well %v later, in a heap of %.0f MiB", time.Since(ended).Round(100*time.Millisecond), heap/(1<<20)); heap > heapAtFirst+256<<20 {
			t.Errorf("the heap began at %.0f MiB", heapAtFirst/(1<<20))
		}
	}

	c.resting.Store(true)
	c.await("the last fix is acknowledged", c.trips, func(p *trip) bool { return p.acked.Load() == p.taken.Load() })
	for _, p := range c.trips {
		var stored []int64
		for _, f := range c.nodes[p.n%2].history(p.rider) {
			stored = append(stored, f.TS)
		}
		p.mu.Lock()
		if len(stored) < len(p.fixes) || !slices.Equal(stored[:len(p.fixes)], p.fixes) || len(stored) > len(p.fixes)+1 { // one may have been taken as the rest began
			t.Errorf("%s had %d fixes acknowledged, and has %d stored, or others", p.rider, len(p.fixes), len(stored))
		}
		p.mu.Unlock()
		steps := decode[struct{ Events []order }](t, a.call(agent, "GET", "/v1/orders/"+p.order+"/events", nil).body).Events
		for version := int64(2); version <= p.moved.Load(); version++ {
			if int(version) > len(steps) || steps[version-1].ID != fmt.Sprint("e", version-1) {
				t.Fatalf("version %d of %s is lost, or an event was applied twice: %v", version, p.order, steps)
			}
		}
	}
	awaitEveryEventInKafka(t, toKafka.address, c.trips)
	eventually(t, "the archive has caught up", func() bool { return a.gauge("tiffin_archive_lag_seconds") < outage.Seconds()*3 })
}

// awaitEveryEventInKafka allows repeats, but no gap: each version must have come after the one before it.
func awaitEveryEventInKafka(t *testing.T, kafka string, trips []*trip) {
	consumer, err := kgo.NewClient(kgo.SeedBrokers(kafka), kgo.ConsumeTopics("order-events"))
	must(t, err)
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	versions := map[string]int64{}
	for slices.ContainsFunc(trips, func(p *trip) bool { return versions[p.order] < p.moved.Load() }) {
		fetches := consumer.PollFetches(ctx)
		must(t, ctx.Err())
		for r := range fetches.RecordsAll() {
			o := decode[order](t, r.Value)
			if o.Version > versions[o.ID]+1 {
				t.Fatalf("%s went from version %d to %d", o.ID, versions[o.ID], o.Version)
			}
			versions[o.ID] = max(versions[o.ID], o.Version)
		}
	}
}
