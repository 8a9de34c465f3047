//go:build unix

package live

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tiffin/internal/need"
	"tiffin/internal/wire"
)

// A city is a square with 50 riders to each km².
type city struct {
	*rand.Rand
	degrees float64
}

func cityOf(riders int) city {
	return city{rand.New(rand.NewPCG(1, 2)), math.Sqrt(float64(riders)/50) * 1000 / wire.MetresPerDegree}
}

func (c city) somewhere() wire.Place {
	round := func(degrees float64) float64 { return math.Round(degrees*1e6) / 1e6 }
	return wire.Place{Lat: round(vizag.Lat + c.Float64()*c.degrees), Lon: round(vizag.Lon + c.Float64()*c.degrees)}
}

func BenchmarkNearest(b *testing.B) {
	for _, store := range []string{"memory", "redis"} {
		for _, riders := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(store, "/", riders), func(b *testing.B) {
				p, c := inMemory(b), cityOf(riders)
				if store == "redis" {
					p = onRedis(b, need.Redis(b).URL)
				}
				for first := 0; first < riders; first += 10_000 {
					statuses := make([]wire.Rider, 10_000)
					for i := range statuses {
						statuses[i] = working(fmt.Sprint("rider-", first+i), 1, []string{"o"}[:i%2]...)
					}
					must(b, p.a.SetStatus(b.Context(), statuses...))
					for _, status := range statuses {
						p.a.Move(status.ID, at(c.somewhere(), 0))
					}
					must(b, p.a.Flush(b.Context()))
				}
				for b.Loop() {
					found, err := p.b.Nearest(b.Context(), Query{Place: c.somewhere(), Radius: 5000, Limit: 20, OnlyFree: true, Now: later})
					must(b, err)
					equal(b, "found", len(found), 20)
				}
				if p.redis != nil {
					b.ReportMetric(stat(b, p.redis, "Memory", "used_memory")/float64(riders), "redis-B/rider")
				}
			})
		}
	}
}

type tally struct{ atomic.Int64 }

func (t *tally) Moved(wire.Fix, []byte) { t.Add(1) }

// BenchmarkFix paces fixes from 9,000 watched riders through one node, and reports CPU time for each. The pacing has
// its own cost, which "nothing" shows.
func BenchmarkFix(b *testing.B) {
	for _, store := range []string{"nothing", "memory", "redis"} {
		for _, rate := range []int{10_000, 30_000} {
			b.Run(fmt.Sprint(store, "/", rate), func(b *testing.B) { paceFixes(b, store, rate) })
		}
	}
}

func paceFixes(b *testing.B, store string, rate int) {
	const riders, step = 9000, 2 * time.Millisecond
	p, c := inMemory(b), cityOf(riders)
	if store == "redis" {
		url := need.Redis(b).URL
		p.redis, p.a = connect(b, url), p.node(url)
	}
	var told tally
	ids, places := make([]string, riders), make([]wire.Place, riders)
	statuses := make([]wire.Rider, riders)
	for i := range ids {
		ids[i], places[i] = fmt.Sprint("rider-", i), c.somewhere()
		statuses[i] = working(ids[i], 1, "order-"+ids[i])
	}
	p.set(p.a, statuses...)
	for i, id := range ids {
		p.a.Move(id, at(places[i], 0))
		p.a.Watch(id, "order-"+id, &told)
	}
	eventually(b, "everyone is watched", func() bool { return told.Load() >= riders })
	time.Sleep(3 * heartbeat) // for the first one's replay to be over

	cpu := func() (own, server float64) {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		if p.redis != nil {
			server = 1e9 * (stat(b, p.redis, "CPU", "used_cpu_sys") + stat(b, p.redis, "CPU", "used_cpu_user"))
		}
		return float64(usage.Utime.Nano() + usage.Stime.Nano()), server
	}
	told.Store(0)
	own, server := cpu()
	start, n := time.Now(), 0
	for b.Loop() {
		if n++; n%(rate/int(time.Second/step)) == 0 {
			time.Sleep(time.Until(start.Add(time.Duration(n) * time.Second / time.Duration(rate))))
		}
		if i := n % riders; store != "nothing" {
			places[i].Lat = math.Round(places[i].Lat*1e6+20) / 1e6
			p.a.Move(ids[i], at(places[i], int64(n)))
		}
	}
	must(b, p.a.Flush(b.Context()))
	ownAfter, serverAfter := cpu()
	b.ReportMetric((ownAfter-own)/float64(n), "cpu-ns/fix")
	b.ReportMetric((serverAfter-server)/float64(n), "redis-ns/fix")
	b.ReportMetric(float64(told.Load())/float64(n), "told/fix")
}

func stat(b *testing.B, client redis.UniversalClient, section, name string) float64 {
	value, err := strconv.ParseFloat(client.(*redis.Client).InfoMap(b.Context(), section).Item(section, name), 64)
	must(b, err)
	return value
}
