package basemap

import (
	"bytes"
	"slices"
	"testing"

	"github.com/paulmach/orb/geojson"
	"github.com/paulmach/orb/maptile"
	"github.com/paulmach/osm"
)

// Each run of bytes between two 0xff is a way: its kind, and then its corners.
func FuzzAnyShapesCanBeDrawnAndHideNoStreet(f *testing.F) {
	f.Add([]byte("\x00\x01\x01\x09\x01\x09\x09\xff\x00\x09\x09\x01\x09\x01\x01\xff\x01\x03\x03\x04\x03\x04\x04\x03\x03"))
	f.Add([]byte("\x02\x2d\x00\x2d\x14\xff\x02\x2d\x14\x2d\x2f\xff\x03\x01\x01\x01\x01"))
	f.Fuzz(func(t *testing.T, drawing []byte) {
		s := withStreets()
		var members []osm.Member
		for way := range bytes.SplitSeq(drawing[:min(len(drawing), 200)], []byte{0xff}) {
			if len(way) == 0 {
				continue
			}
			var xy []int
			for _, b := range way[1 : 1+(len(way)-1)&^1] {
				xy = append(xy, int(b%48))
			}
			kind := way[0] % 6
			m := s.way([]string{"", "", "natural=coastline", "natural=water", "leisure=park", "highway=primary"}[kind], xy...)
			if kind < 2 {
				m.Role = []string{"outer", "inner"}[kind]
				members = append(members, m)
			}
		}
		s.multipolygon("natural=water", members...)
		site := serve(t, s)
		for _, zoom := range []maptile.Zoom{9, 12} {
			site.features(spot(20, 20), zoom)
		}
		if !slices.ContainsFunc(site.features(spot(20, 20), maxZoom), func(f *geojson.Feature) bool { return f.Geometry.Dimensions() == 1 }) {
			t.Error("the street is not drawn")
		}
	})
}
