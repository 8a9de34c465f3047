package sim

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"
	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/wire"
)

// addresses are places on streets.
type addresses []wire.Place

var livedOn = strings.Fields("residential living_street unclassified tertiary secondary primary")

// findAddresses takes the middle of each street in the busiest part of an extract. That part grows with the fleet, so
// that a free rider is never far away.
func findAddresses(ctx context.Context, streets extract.Source, riders int) (addresses, error) {
	middles := map[osm.NodeID]bool{}
	var all addresses
	err := streets.Scan(ctx, osm.TypeWay, func(o osm.Object) {
		if w := o.(*osm.Way); len(w.Nodes) > 1 && slices.Contains(livedOn, w.Tags.Find("highway")) {
			middles[w.Nodes[len(w.Nodes)/2].ID] = true
		}
	})
	if err == nil {
		err = streets.Scan(ctx, osm.TypeNode, func(o osm.Object) {
			if n := o.(*osm.Node); middles[n.ID] {
				all = append(all, wire.Place{Lat: n.Lat, Lon: n.Lon})
			}
		})
	}
	if err != nil || len(all) == 0 {
		return nil, cmp.Or(err, errors.New("the extract holds no town streets to deliver to"))
	}
	centre, radius := all.busiest(), 1200+130*math.Sqrt(float64(riders))
	return slices.DeleteFunc(all, func(p wire.Place) bool { return centre.MetresTo(p) > radius }), nil
}

// busiest is the address that has the most others within about 2 km.
func (a addresses) busiest() (centre wire.Place) {
	const around = 3
	cell := func(p wire.Place) maptile.Tile { return maptile.At(orb.Point{p.Lon, p.Lat}, 16) }
	counts, samples, most := map[maptile.Tile]int{}, map[maptile.Tile]wire.Place{}, 0
	for _, p := range a {
		counts[cell(p)]++
		samples[cell(p)] = p
	}
	for c, p := range samples {
		sum := 0
		for x := range uint32(2*around + 1) {
			for y := range uint32(2*around + 1) {
				sum += counts[maptile.New(c.X+x-around, c.Y+y-around, c.Z)]
			}
		}
		if sum > most {
			centre, most = p, sum
		}
	}
	return centre
}

func (a addresses) any() wire.Place { return a[rand.N(len(a))] }

// about is an address that is roughly so far from a place.
func (a addresses) about(metres float64, from wire.Place) wire.Place {
	tries := make(addresses, 24)
	for i := range tries {
		tries[i] = a.any()
	}
	return slices.MinFunc(tries, func(p, q wire.Place) int {
		return cmp.Compare(math.Abs(from.MetresTo(p)-metres), math.Abs(from.MetresTo(q)-metres))
	})
}
