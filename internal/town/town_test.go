package town

import (
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
	"github.com/paulmach/osm"
)

func TestEveryStreetIsNamedAndReachedAndOnlyBridgesCrossWater(t *testing.T) {
	places, neighbours := map[osm.NodeID]orb.Point{}, map[osm.NodeID][]osm.NodeID{}
	var streets []*osm.Way
	var water orb.MultiPolygon
	for _, o := range Generate() {
		switch o := o.(type) {
		case *osm.Node:
			places[o.ID] = o.Point()
		case *osm.Way:
			if o.Tags.Find("highway") != "" {
				streets = append(streets, o)
			} else if o.Tags.Find("natural") == "water" {
				var shore orb.Ring
				for _, n := range o.Nodes {
					shore = append(shore, places[n.ID])
				}
				water = append(water, orb.Polygon{shore})
			}
		}
	}
	bridges := 0
	for _, w := range streets {
		wet := false
		for i, n := range w.Nodes[1:] {
			from := w.Nodes[i].ID
			neighbours[from], neighbours[n.ID] = append(neighbours[from], n.ID), append(neighbours[n.ID], from)
			wet = wet || planar.MultiPolygonContains(water, places[n.ID])
		}
		if wet != (w.Tags.Find("bridge") == "yes") || w.Tags.Find("name") == "" {
			t.Errorf("%v: over water is %v", w.Tags, wet)
		} else if wet {
			bridges++
		}
	}
	for next := []osm.NodeID{streets[0].Nodes[0].ID}; len(next) > 0; next = next[1:] {
		next = append(next, neighbours[next[0]]...)
		delete(neighbours, next[0])
	}
	if len(neighbours) > 0 || bridges != 3 || len(streets) < 500 {
		t.Errorf("%d nodes are cut off, among %d streets with %d bridges", len(neighbours), len(streets), bridges)
	}
}
