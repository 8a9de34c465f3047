package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"
)

// mapZoom gives about as many cells as a desktop's map subscribes to, when 10,000 riders are in view.
const mapZoom = 13

// openMaps opens agents' maps, each with every rider in view.
func (r *run) openMaps(ctx context.Context) error {
	if r.Maps == 0 {
		return nil
	}
	cells := map[string]bool{}
	for n := range min(r.Riders, 100_000) {
		for after := time.Duration(0); after < 11*time.Minute; after += time.Minute { // a whole circle
			at := place(n, after)
			tile := maptile.At(orb.Point{at.Lon, at.Lat}, mapZoom)
			cells[fmt.Sprintf("map/%d/%d/%d", tile.Z, tile.X, tile.Y)] = true
		}
	}
	for n := range r.Maps {
		viewer, err := r.Client.View(ctx, fmt.Sprint(r.name, "-agent-", n), slices.Collect(maps.Keys(cells)))
		if err != nil {
			return err
		}
		r.viewers = append(r.viewers, viewer)
		r.readers.Go(func() { viewer.Count(&r.mapBytes) })
	}
	return nil
}
