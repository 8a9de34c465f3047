//go:build linux

// Compare-routes is Tiffin's side of scripts/compare-routes, which says how its commands fit together.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"tiffin/internal/cpu"
	"tiffin/internal/extract"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

func main() {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	var commands struct {
		Pairs pairsCmd `cmd:"" help:"Print random pairs of places on an extract's roads."`
		Run   runCmd   `cmd:"" help:"Load an extract, and time the routes between the pairs."`
		Agree agreeCmd `cmd:"" help:"Compare two lists of distances."`
		Tile  tileCmd  `cmd:"" help:"Print an extract made of ten joined copies of another."`
	}
	command := kong.Parse(&commands)
	command.FatalIfErrorf(command.Run())
}

type pairsCmd struct {
	Extract extract.File `arg:""`
}

func (c pairsCmd) Run() error {
	g, err := roads.Build(context.Background(), c.Extract, roads.Car)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 2 * 5000 {
		e := roads.Edge(random.IntN(g.Edges()))
		p := g.At(e, random.Float64()*g.Length(e))
		fmt.Printf("%.7f %.7f\n", p.Lat, p.Lon)
	}
	return nil
}

type runCmd struct {
	Extract   extract.File `arg:""`
	Cache     string       `arg:""`
	Pairs     string       `arg:"" optional:"" help:"Without them, it only loads."`
	Distances string       `arg:"" optional:""`
}

func (c runCmd) Run() error {
	start := cpu.Used()
	router, err := roads.Open(context.Background(), c.Extract, roads.Car, c.Cache)
	if err != nil {
		return err
	}
	fmt.Printf("load %.2f s, ", (cpu.Used() - start).Seconds())
	if c.Pairs != "" {
		if err := c.measure(router); err != nil {
			return err
		}
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	runtime.KeepAlive(router)
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	fmt.Printf("live heap %d MiB, peak RSS %d MiB\n", memory.HeapAlloc>>20, peak>>10)
	return err
}

func (c runCmd) measure(router *roads.Router) error {
	degrees, err := readNumbers(c.Pairs)
	if err != nil {
		return err
	}
	var from, to []wire.Place
	for ; len(degrees) >= 4; degrees = degrees[4:] {
		from, to = append(from, wire.Place{Lat: degrees[0], Lon: degrees[1]}), append(to, wire.Place{Lat: degrees[2], Lon: degrees[3]})
	}
	var distances []byte
	for i := range from {
		route := router.Route(from[i], to[i])
		if !route.OnRoads {
			route.Metres = math.NaN()
		}
		distances = fmt.Appendln(distances, route.Metres)
	}
	routes := timesASecond(3*time.Second, func() {
		for i := range from {
			router.Route(from[i], to[i])
		}
	})
	tables := timesASecond(time.Second, func() { router.Table(from[:1000], to[:1000]) })
	fmt.Printf("%.0f routes/s, 1000 x 1000 table %.0f ms, ", routes*float64(len(from)), 1000/tables)
	return os.WriteFile(c.Distances, distances, 0o600)
}

func timesASecond(during time.Duration, work func()) float64 {
	start, times := cpu.Used(), 0.0
	for ; cpu.Used()-start < during; times++ {
		work()
	}
	return times / (cpu.Used() - start).Seconds()
}

type agreeCmd struct {
	Ours   string `arg:""`
	Theirs string `arg:""`
}

// Run counts a pair for which either has no route as one that differs.
func (c agreeCmd) Run() error {
	ours, err := readNumbers(c.Ours)
	if err != nil {
		return err
	}
	theirs, err := readNumbers(c.Theirs)
	if err != nil {
		return err
	}
	within := 0
	for i := range min(len(ours), len(theirs)) {
		if math.Abs(ours[i]-theirs[i]) <= 0.05*theirs[i] {
			within++
		}
	}
	fmt.Printf("%.1f%% of distances within 5%% of Tiffin's\n", 100*float64(within)/float64(len(ours)))
	return nil
}

func readNumbers(file string) (numbers []float64, err error) {
	text, err := os.ReadFile(file)
	for word := range strings.FieldsSeq(string(text)) {
		n, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	return numbers, err
}
