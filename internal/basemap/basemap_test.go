package basemap

import (
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"
	"github.com/paulmach/osm"
	"pgregory.net/rapid"

	"tiffin/internal/extract"
	"tiffin/internal/need"
)

func TestTheSeaIsOnTheRightOfTheCoast(t *testing.T) {
	for name, c := range map[string]struct {
		coasts    [][]int
		sea, land []orb.Point
	}{
		"whole":         {[][]int{{45, -90, 45, 90}}, []orb.Point{spot(50, 20), spot(75, 0)}, []orb.Point{spot(42, 20), spot(-20, 20)}},
		"with a gap":    {[][]int{{45, 21, 45, 50}, {45, -10, 45, 20}}, []orb.Point{spot(50, 21)}, []orb.Point{spot(42, 21)}},
		"a peninsula":   {[][]int{{45, -90, 45, 90}, {-5, 90, -5, -90}}, []orb.Point{spot(50, 20), spot(-9, 20)}, []orb.Point{spot(20, 45)}},
		"an island":     {[][]int{{-2, -2, 42, -2, 42, 42, -2, 42, -2, -2}}, []orb.Point{spot(45, 20), spot(20, -9)}, []orb.Point{spot(20, 25)}},
		"one offshore":  {[][]int{{42, -90, 42, 90}, {46, 9, 52, 9, 52, 15, 46, 15, 46, 9}}, []orb.Point{spot(44, 12)}, []orb.Point{spot(49, 12)}},
		"the wrong way": {[][]int{{45, 90, 45, -90}}, nil, []orb.Point{spot(20, 25)}},
	} {
		t.Run(name, func(t *testing.T) {
			s := withStreets()
			for _, coast := range c.coasts {
				s.way("natural=coastline", coast...)
			}
			site := serve(t, s)
			site.shows("sea", c.sea...)
			site.shows("", c.land...)
		})
	}
}

func TestALakeInPiecesKeepsItsIsland(t *testing.T) {
	s := withStreets()
	island := s.way("", 10, 10, 20, 10, 20, 20, 10, 20, 10, 10)
	island.Role = "inner"
	south, absent := s.way("", 0, 30, 0, 0, 30, 0), osm.Member{Type: osm.TypeWay, Ref: 1e6}
	s.multipolygon("natural=water", s.way("", 0, 30, 30, 30), island, absent, south, south, s.way("", 30, 30, 30, 15, 30, 0))
	s.lose(30, 15)
	site := serve(t, s)
	site.shows("lake", spot(5, 5), spot(25, 25), spot(28, 15))
	site.shows("", spot(15, 15), spot(35, 15))
}

func TestARoadIsNotDrawnAcrossNodesThatTheExtractLacks(t *testing.T) {
	s := withStreets()
	s.way("highway=primary name=<b>ਸੜਕ</b>", 1, 1, 2, 1, 3, 9, 4, 1, 5, 1)
	s.lose(3, 9)
	for _, f := range serve(t, s).features(spot(3, 1), 12) {
		if parts, _ := f.Geometry.(orb.MultiLineString); f.Properties["name"] == "<b>ਸੜਕ</b>" && len(parts) == 2 {
			return
		}
	}
	t.Fatal("the road is not there by name, in two parts")
}

func TestAnExtractWithoutStreetsIsRefused(t *testing.T) {
	if _, err := Load(t.Context(), extract.Objects{}); err == nil || !strings.Contains(err.Error(), "no streets") {
		t.Fatal(err)
	}
}

func TestAnyTangleLoadsAndKeepsItsStreets(t *testing.T) {
	tags := rapid.SampledFrom([]string{"", "natural=coastline", "natural=water name=a", "building=yes", "leisure=park", "man_made=pier", "waterway=river"})
	ctx, coordinate := t.Context(), rapid.Map(rapid.IntRange(-1, 5), func(n int) int { return n*10 + 1 })
	rapid.Check(t, func(t *rapid.T) {
		s := withStreets()
		var members []osm.Member
		for range rapid.IntRange(0, 8).Draw(t, "ways") {
			xy := rapid.SliceOfN(coordinate, 0, 14).Draw(t, "nodes")
			member := s.way(tags.Draw(t, "tags"), xy[:len(xy)&^1]...)
			member.Role = rapid.SampledFrom([]string{"", "outer", "inner"}).Draw(t, "role")
			members = append(members, member)
		}
		s.multipolygon(tags.Draw(t, "tags"), members...)
		s.lose(coordinate.Draw(t, "x"), coordinate.Draw(t, "y"))
		m, err := Load(ctx, s)
		if err != nil {
			t.Fatal(err)
		}
		site := siteOf(t, m)
		site.features(spot(20, 20), maptile.Zoom(rapid.IntRange(0, maxZoom).Draw(t, "zoom")))
		if !slices.Contains(site.said("class", spot(20, 20), 14), "street") {
			t.Fatal("the streets are gone")
		}
	})
}

// said lists one property of the features of the tile that a place is on.
func (s site) said(property string, at orb.Point, zoom maptile.Zoom) (values []string) {
	for _, f := range s.features(at, zoom) {
		values = append(values, f.Properties.MustString(property, ""))
	}
	return values
}

func TestRealExtracts(t *testing.T) {
	monaco := serve(t, extract.File(need.Dataset(t, "osm/monaco.osm.pbf")[0]))
	monaco.shows("sea", orb.Point{7.425, 43.735}, orb.Point{7.45, 43.72})
	if names := monaco.said("name", orb.Point{7.4195, 43.735}, 15); !slices.Contains(names, "Rue Grimaldi") {
		t.Errorf("La Condamine has only %q", names)
	}
	chandigarh := serve(t, extract.File(need.Dataset(t, "osm/chandigarh.osm.pbf")[0]))
	if b := chandigarh.Bounds; b[0] < 76.65 || b[2] > 76.83 || b[2]-b[0] < 0.1 || chandigarh.Horizon != nil {
		t.Errorf("an inland city's ground is %+v", chandigarh.Ground)
	}
}
