//go:build !race

// These run on one goroutine, so the race detector would only make them ten times slower.

package roads

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"tiffin/internal/extract"
	"tiffin/internal/need"
)

func TestRoutesInRealCitiesCostWhatDijkstraFinds(t *testing.T) {
	for _, file := range need.Dataset(t, "osm/*.osm.pbf") {
		for vehicle := range profiles {
			t.Run(filepath.Base(file)+"/"+string(vehicle), func(t *testing.T) {
				r := open(t, extract.File(file), vehicle)
				places := scatter(r.graph, rand.New(rand.NewPCG(1, 2)), 130)
				if onRoads, err := compareWithDijkstra(r, places[:30], places[30:]); err != nil {
					t.Error(err)
				} else if onRoads < 2700 {
					t.Errorf("only %d of 3000 routes are on roads", onRoads)
				}
			})
		}
	}
}

func BenchmarkCity(b *testing.B) {
	for _, file := range need.Dataset(b, "osm/*.osm.pbf") {
		r := open(b, extract.File(file), TwoWheeler)
		places := scatter(r.graph, rand.New(rand.NewPCG(1, 2)), 4000)
		var spots []Spot
		run := func(name string, work func(i int)) {
			b.Run(filepath.Base(file)+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					work(i % 2000)
				}
			})
		}
		run("route", func(i int) { r.Route(places[i], places[2000+i]) })
		run("duration", func(i int) { r.Duration(places[i], places[2000+i]) })
		run("table of 100 by 100", func(i int) { r.Table(places[i:i+100], places[i+100:i+200]) })
		run("edges within 50 m", func(i int) { spots = r.graph.AppendNear(spots[:0], places[i], 50) })
	}
}
