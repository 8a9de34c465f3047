package roads

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"tiffin/internal/extract"
)

// Open makes a router for an extract, and logs its progress. What it prepares from a file is kept in the folder
// cacheDir, unless that is "". With no source, or one that has no road for the vehicle, the router is Straight.
func Open(ctx context.Context, source extract.Source, vehicle Vehicle, cacheDir string) (*Router, error) {
	r := Straight(vehicle)
	if source == nil {
		return r, nil
	}
	start := time.Now()
	r.graph = &Graph{}
	c, err := cacheFor(source, vehicle, cacheDir)
	if err != nil {
		return nil, err
	}
	cached := c.load(r)
	if !cached {
		if err := r.prepare(ctx, source, vehicle); err != nil {
			return nil, fmt.Errorf("preparing the roads: %w", err)
		}
		c.save(r)
	}
	if len(r.graph.segments) == 0 {
		slog.Warn("the extract has no road for this vehicle, so all times are straight-line estimates", "vehicle", vehicle)
		return Straight(vehicle), nil
	}
	r.searches.New = func() any { return newSearch(&r.hierarchy) }
	slog.Info("roads loaded", "vehicle", vehicle, "segments", len(r.graph.segments), "cached", cached, "took", time.Since(start).Round(time.Millisecond))
	return r, nil
}

func (r *Router) prepare(ctx context.Context, source extract.Source, vehicle Vehicle) (err error) {
	slog.Info("preparing roads", "step", "reading the extract")
	if r.graph, err = Build(ctx, source, vehicle); err != nil {
		return err
	}
	sometimes := rate.Sometimes{Interval: 2 * time.Second}
	r.hierarchy, err = contract(ctx, r.graph, func(share float64) {
		sometimes.Do(func() { slog.Info("preparing roads", "step", "ranking junctions", "percent", int(100*share)) })
	})
	return err
}
