package e2e

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"text/tabwriter"
	"time"
)

var timings = flag.Bool("timings", false, "time every route, command and SDK call")

// A trial is one row of the table. It is prepared under a new key for each sample, and only what that returns is timed.
type trial struct {
	name    string
	samples int
	prepare func(key string) (timed func())
}

// TestTimings prints the median time of every route, command and SDK call, on the usual amount of data and on ten times
// as much.
//
//	TIFFIN_DATASETS=DIR go test ./e2e -run Timings -v -timings
func TestTimings(t *testing.T) {
	if !*timings {
		t.Skip("a measurement, which -timings turns on")
	}
	for _, mode := range []string{"embedded", "cluster"} {
		t.Run(mode, func(t *testing.T) {
			f := newFirm(t, mode == "cluster")
			compare(t, func(size int) []trial {
				f.grow(size)
				return slices.Concat(f.routeTrials(), f.sdkTrials(), f.commandTrials())
			})
		})
	}
	t.Run("alone", func(t *testing.T) { compare(t, func(size int) []trial { return loneTrials(t, size) }) })
}

func compare(t *testing.T, trials func(size int) []trial) {
	medians := map[string][]float64{}
	for _, size := range []int{1, 10} {
		for _, trial := range trials(size) {
			medians[trial.name] = append(medians[trial.name], trial.median(t).Seconds()*1000)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "median, ms\tusual\tten times\tratio")
	for _, name := range slices.Sorted(maps.Keys(medians)) {
		ms := medians[name]
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.1f\n", name, ms[0], ms[1], ms[1]/ms[0])
	}
	must(t, table.Flush())
}

var trialKeys atomic.Int64

func (r trial) median(t *testing.T) time.Duration {
	calls, times := make([]func(), r.samples), make([]time.Duration, r.samples)
	spread(t, r.samples, r.samples, func(i int) { calls[i] = r.prepare(fmt.Sprint("t", trialKeys.Add(1))) })
	for i, call := range calls {
		start := time.Now()
		call()
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// spread does a job for each number below count. A job may end with t.Fatal.
func spread(t *testing.T, count, atOnce int, job func(i int)) {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range atOnce {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < count && !t.Failed(); i = int(next.Add(1) - 1) {
				job(i)
			}
		})
	}
	if workers.Wait(); t.Failed() {
		t.FailNow()
	}
}

// routeTrials fails unless the table has every route of the OpenAPI description.
func (f *firm) routeTrials() (trials []trial) {
	timed := map[string]bool{}
	for _, r := range f.requests() {
		route, _, _ := strings.Cut(r.name, ", ")
		route, _, _ = strings.Cut(route, "?")
		timed[route] = true
		trials = append(trials, f.trialOf(r))
	}
	for path, methods := range decode[struct{ Paths map[string]object }](f.t, f.call("", "GET", "/openapi.json", nil).body).Paths {
		for method := range methods {
			if route := strings.ToUpper(method) + " " + path; !timed[route] {
				f.t.Fatalf("the table does not time %s", route)
			}
		}
	}
	return trials
}
