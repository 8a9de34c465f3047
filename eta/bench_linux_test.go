package eta

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"tiffin/internal/extract"
	"tiffin/internal/need"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

func cpuMillis() float64 {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &ts)
	return float64(ts.Nano()) / 1e6
}

// cost returns the CPU time of some work, and the most of it for which another goroutine had to wait.
func cost(work func()) (total, stall float64) {
	var (
		done    atomic.Bool
		waiting sync.WaitGroup
	)
	start := cpuMillis()
	waiting.Go(func() {
		for last := start; ; time.Sleep(100 * time.Microsecond) {
			now := cpuMillis()
			if stall, last = max(stall, now-last), now; done.Load() {
				return
			}
		}
	})
	work()
	done.Store(true)
	waiting.Wait()
	return cpuMillis() - start, stall
}

// BenchmarkRound runs on one core. An order is placed before each round. Run it with -benchtime 10x, as rounds are a
// second apart.
func BenchmarkRound(b *testing.B) {
	router, err := roads.Open(b.Context(), extract.File(need.Dataset(b, "osm/chandigarh.osm.pbf")[0]), roads.TwoWheeler, "")
	must(b, err)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, size := range [][2]int{{9000, 1}, {100_000, 1}, {1000, 1000}} {
		b.Run(fmt.Sprintf("%d orders, %d a rider", size[0], size[1]), func(b *testing.B) {
			r, corner := newRig(b), wire.Place{Lat: 30.68, Lon: 76.72}
			r.Roads = router
			r.crowd(size[0], size[1], -time.Minute, corner) // as after a long stop, every estimate has to be made anew
			for i := range size[0] / size[1] {
				place := wire.Place{Lat: corner.Lat + float64(i%83)/1e3, Lon: corner.Lon + float64(i%79)/1e3}
				r.positions[fmt.Sprint("crowd", i)] = wire.Fix{TS: time.Now().UnixMilli() + wire.MaxAhead, Place: place, Acc: 8}
			}
			first, firstStall := cost(r.run)
			var totals, stalls []float64
			for tick := time.Tick(roundEvery); b.Loop(); <-tick {
				_, _, err := r.Orders.Import(b.Context(), backend, fmt.Sprint(len(totals)), ordersvc.Import{Customer: "c", Pickup: corner, Dropoff: corner})
				must(b, err)
				total, stall := cost(r.run)
				totals, stalls = append(totals, total), append(stalls, stall)
			}
			slices.Sort(totals)
			slices.Sort(stalls)
			for unit, value := range map[string]float64{
				"ns/op": 0, "first-cpu-ms": first, "first-stall-ms": firstStall,
				"cpu-ms": totals[len(totals)/2], "stall-ms": stalls[len(stalls)/2], "worst-stall-ms": stalls[len(stalls)-1],
			} {
				b.ReportMetric(value, unit)
			}
		})
	}
}
