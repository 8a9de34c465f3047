package basemap

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/paulmach/orb/maptile"
	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/need"
)

// repeated is copies of an extract, side by side in rows of ten.
type repeated struct {
	extract.File
	copies int
}

func (r repeated) Scan(ctx context.Context, only osm.Type, visit func(osm.Object)) error {
	for i := range int64(r.copies) {
		shift := i << 34
		err := r.File.Scan(ctx, only, func(o osm.Object) {
			switch o := o.(type) {
			case *osm.Node:
				o.ID, o.Lon, o.Lat = o.ID+osm.NodeID(shift), o.Lon+0.12*float64(i%10), o.Lat+0.08*float64(i/10)
			case *osm.Way:
				o.ID += osm.WayID(shift)
				for j := range o.Nodes {
					o.Nodes[j].ID += osm.NodeID(shift)
				}
			case *osm.Relation:
				for j := range o.Members {
					o.Members[j].Ref += shift
				}
			}
			visit(o)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// BenchmarkExtracts times a load, and then draws every tile from zoom 8 on, once.
func BenchmarkExtracts(b *testing.B) {
	for _, file := range need.Dataset(b, "osm/*.osm.pbf") {
		for _, copies := range []int{1, 10, 100} {
			b.Run(fmt.Sprintf("%s/x%d", filepath.Base(file), copies), func(b *testing.B) {
				var m *Map
				var err error
				before := heap()
				for b.Loop() {
					if m, err = Load(b.Context(), repeated{extract.File(file), copies}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric((heap()-before)/1e6, "kept-MB")
				drawAll(b, m)
			})
		}
	}
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func drawAll(b *testing.B, m *Map) {
	var took []float64
	var largest int
	for zoom := maptile.Zoom(8); zoom <= maxZoom; zoom++ {
		first, last := maptile.At(toDegrees(m.streets.Min), zoom), maptile.At(toDegrees(m.streets.Max), zoom)
		for x := first.X; x <= last.X; x++ {
			for y := first.Y; y <= last.Y; y++ {
				if t, start := maptile.New(x, y, zoom), time.Now(); !m.blank(t) {
					content, err := m.draw(t)
					if err != nil {
						b.Fatal(err)
					}
					took, largest = append(took, time.Since(start).Seconds()*1000), max(largest, len(content))
				}
			}
		}
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2], "median-tile-ms")
	b.ReportMetric(slices.Max(took), "worst-tile-ms")
	b.ReportMetric(float64(largest)/1000, "largest-tile-kB")
}
