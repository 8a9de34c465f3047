package basemap

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/geojson"
	"github.com/paulmach/orb/maptile"
	"github.com/paulmach/orb/planar"
	"github.com/paulmach/osm"

	"tiffin/internal/extract"
)

// A survey is an extract that a test writes. Its coordinates are in steps of about 100 m, east and north.
type survey struct{ extract.Objects }

func spot(x, y int) orb.Point { return orb.Point{10 + float64(x)/1000, 20 + float64(y)/1000} }

func nodeAt(x, y int) osm.NodeID { return osm.NodeID((x+1000)*10_000 + y + 1000) }

func tagged(text string) (tags osm.Tags) {
	for tag := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(tag, "=")
		tags = append(tags, osm.Tag{Key: key, Value: value})
	}
	return tags
}

func (s *survey) way(tags string, xy ...int) osm.Member {
	w := &osm.Way{ID: osm.WayID(len(s.Objects) + 1), Tags: tagged(tags)}
	for p := range slices.Chunk(xy, 2) {
		at := spot(p[0], p[1])
		w.Nodes = append(w.Nodes, osm.WayNode{ID: nodeAt(p[0], p[1])})
		s.Objects = append(s.Objects, &osm.Node{ID: nodeAt(p[0], p[1]), Lon: at[0], Lat: at[1]})
	}
	s.Objects = append(s.Objects, w)
	return osm.Member{Type: osm.TypeWay, Ref: int64(w.ID)}
}

func (s *survey) multipolygon(tags string, members ...osm.Member) {
	s.Objects = append(s.Objects, &osm.Relation{Tags: tagged("type=multipolygon " + tags), Members: members})
}

func (s *survey) lose(x, y int) {
	s.Objects = slices.DeleteFunc(s.Objects, func(o osm.Object) bool { return o.ObjectID() == nodeAt(x, y).ObjectID(0) })
}

// withStreets has a few, from 0, 0 to 40, 40.
func withStreets() *survey {
	s := &survey{}
	for y := 0; y <= 40; y += 10 {
		s.way("highway=residential", 0, y, 40, y)
	}
	return s
}

// failer is a test, or a property's run.
type failer interface {
	Helper()
	Fatalf(string, ...any)
}

type site struct {
	failer
	Ground
	mux *http.ServeMux
}

func serve(t *testing.T, source extract.Source) site {
	t.Helper()
	m, err := Load(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	return siteOf(t, m)
}

func siteOf(t failer, m *Map) site {
	mux := http.NewServeMux()
	return site{t, m.Serve(mux), mux}
}

func (s site) get(path string, headers ...string) *httptest.ResponseRecorder {
	r, _ := http.NewRequest(http.MethodGet, path, nil) //nolint:noctx // it goes straight to the handler
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	s.mux.ServeHTTP(w, r)
	return w
}

func pathOf(t maptile.Tile) string { return fmt.Sprintf("/tiles/%d/%d/%d", t.Z, t.X, t.Y) }

// features are those of the tile that a place is on, in degrees.
func (s site) features(at orb.Point, zoom maptile.Zoom) (all []*geojson.Feature) {
	s.Helper()
	tile := maptile.At(at, zoom)
	answer := s.get(pathOf(tile))
	layers, err := mvt.Unmarshal(answer.Body.Bytes())
	if answer.Code/100 != 2 || err != nil {
		s.Fatalf("%v: %d, %v", tile, answer.Code, err)
	}
	layers.ProjectToWGS84(tile)
	for _, layer := range layers {
		all = append(all, layer.Features...)
	}
	return all
}

// shows checks the class of the topmost area at each place, near and far; "" is bare ground.
func (s site) shows(class string, places ...orb.Point) {
	s.Helper()
	for _, at := range places {
		for _, zoom := range []maptile.Zoom{12, maxZoom} {
			top := ""
			for _, f := range s.features(at, zoom) {
				polygons, _ := f.Geometry.(orb.MultiPolygon)
				if one, ok := f.Geometry.(orb.Polygon); ok {
					polygons = orb.MultiPolygon{one}
				}
				if planar.MultiPolygonContains(polygons, at) {
					top = f.Properties.MustString("class")
				}
			}
			if top != class {
				s.Fatalf("at %v, zoom %d shows %q, not %q", at, zoom, top, class)
			}
		}
	}
}
