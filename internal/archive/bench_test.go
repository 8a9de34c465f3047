//go:build unix

package archive

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"
	"time"

	"tiffin/internal/wire"
)

// ride appends the fixes of a fleet, a step apart, in the order in which they would arrive.
func (r *rig) ride(riders int, from, step int64, each int) {
	random := rand.New(rand.NewPCG(1, uint64(from)))
	names, places := make([]string, riders), make([]wire.Place, riders)
	for i := range riders {
		names[i], places[i] = fmt.Sprint("rider-", i), wire.Place{Lat: 17.6 + random.Float64()/5, Lon: 83.2 + random.Float64()/5}
	}
	for n := range int64(each) {
		for i, name := range names {
			places[i].Lat += random.NormFloat64() / 1e4
			places[i].Lon += random.NormFloat64() / 1e4
			r.append(name, wire.Entry{Verdict: wire.Live, Fix: wire.Fix{
				TS: from + n*step + random.Int64N(step/10), Place: places[i],
				Acc: float32(3 + random.IntN(20)), Speed: float32(random.IntN(1200)) / 100, Bearing: float32(random.IntN(3600)) / 10,
			}})
		}
	}
}

// used is the process's CPU time, which leaves out pauses and other processes, and the bytes it has allocated.
func used(b *testing.B) (cpu time.Duration, allocated uint64) {
	var (
		usage  syscall.Rusage
		memory runtime.MemStats
	)
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	runtime.ReadMemStats(&memory)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), memory.TotalAlloc
}

func cost(b *testing.B, name string, fixes int, work func() error) {
	runtime.GC()
	cpu, allocated := used(b)
	must(b, work())
	cpuAfter, allocatedAfter := used(b)
	b.ReportMetric(float64(cpuAfter-cpu)/float64(fixes), name+"-cpu-ns/fix")
	b.ReportMetric(float64(allocatedAfter-allocated)/float64(fixes), name+"-B/fix")
}

// BenchmarkArchiver takes half a minute of 9,000 riders at 60,000 fixes a second. The journal's own cost is not in it.
func BenchmarkArchiver(b *testing.B) {
	const riders, each = 9000, 200
	for b.Loop() {
		r := newRig(b, sqlite(b), b.TempDir())
		r.ride(riders, noon, 150, each)
		cost(b, "archive", riders*each, func() error { return r.catchUpAll(b.Context()) })
		r.journal.renew("empty", 1)
		r.clock.Add(2 * hourMillis)
		cost(b, "merge", riders*each, func() error { return r.tidy(b.Context()) })
	}
}

// BenchmarkHistory reads one closed hour of a rider who sends a fix every 5 seconds.
func BenchmarkHistory(b *testing.B) {
	const each = 720
	for _, size := range []struct{ riders, hours int }{{10, 1}, {100, 1}, {1000, 1}, {10_000, 1}, {100, 10}, {100, 100}} {
		b.Run(fmt.Sprintf("riders=%d/hours=%d", size.riders, size.hours), func(b *testing.B) {
			r := newRig(b, sqlite(b), b.TempDir())
			r.clock.Add(2 * hourMillis)
			for hour := range int64(size.hours) {
				r.ride(size.riders, noon-hour*hourMillis, hourMillis/each, each)
				r.round()
				r.journal.renew(fmt.Sprint(hour), 1)
			}
			runtime.GC()
			cpu, _ := used(b)
			for i := 0; b.Loop(); i++ {
				from := noon - int64(i%size.hours)*hourMillis
				entries, err := r.collect(b.Context(), fmt.Sprint("rider-", i*7919%size.riders), from, from+hourMillis-1)
				if err != nil || len(entries) != each {
					b.Fatal(len(entries), err)
				}
			}
			cpuAfter, _ := used(b)
			b.ReportMetric(float64(cpuAfter-cpu)/float64(b.N), "cpu-ns/op")
		})
	}
}
