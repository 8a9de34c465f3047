package e2e

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/extract/extracttest"
)

func init() {
	moreRights = append(moreRights, right{"GET /v1/route", "?from=17.72,83.3&to=17.73,83.3", nil, 200, everyCaller})
}

// riverside writes an extract with a road on each bank of a river, 111 m apart. They meet at a bridge 2,118 m to the
// east of 83.30, and at one for bicycles at 83.30 itself.
func riverside(t *testing.T) string {
	var objects extract.Objects
	for i, p := range [][2]float64{{17.72, 83.30}, {17.72, 83.32}, {17.721, 83.32}, {17.721, 83.30}} {
		objects = append(objects, &osm.Node{ID: osm.NodeID(i + 1), Lat: p[0], Lon: p[1]})
	}
	file := filepath.Join(t.TempDir(), "riverside.osm.pbf")
	must(t, os.WriteFile(file, extracttest.Encode(append(objects,
		&osm.Way{ID: 1, Nodes: osm.WayNodes{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}}, Tags: osm.Tags{{Key: "highway", Value: "residential"}}},
		&osm.Way{ID: 2, Nodes: osm.WayNodes{{ID: 1}, {ID: 4}}, Tags: osm.Tags{{Key: "highway", Value: "cycleway"}}},
	)), 0o600))
	return file
}

// expectCrossing asks for the route from one bank to the other.
func (n *node) expectCrossing(metres, kmh float64, points int, onRoads bool) {
	n.t.Helper()
	got := decode[struct {
		Metres   float64 `json:"distance_m"`
		Seconds  float64 `json:"duration_s"`
		OnRoads  bool    `json:"on_roads"`
		Geometry struct {
			Type        string
			Coordinates [][2]float64
		}
	}](n.t, n.call(agent, "GET", "/v1/route?from=17.72,83.3&to=17.721,%2083.3", nil).body)
	if line := got.Geometry; math.Abs(got.Metres-metres) > 1 || math.Abs(got.Seconds-metres/kmh*3.6) > 1 || got.OnRoads != onRoads ||
		line.Type != "LineString" || len(line.Coordinates) != points || line.Coordinates[0] != [2]float64{83.3, 17.72} {
		n.t.Errorf("wanted %v m at %v km/h, and got %+v", metres, kmh, got)
	}
}

func TestARouteFollowsTheRoadsThatTheVehicleMayUse(t *testing.T) {
	n := serve(t, "--osm", riverside(t))
	restart := func(flags ...string) {
		n.stop()
		n.flags = flags
		n.start()
	}
	n.expectCrossing(4348, 18, 4, true)
	for _, query := range []string{"from=1,2", "from=1&to=1,2", "from=1,2,3&to=1,2", "from=1,2&to=NaN,2", "from=91,2&to=1,2", "from=1,2&to=1,181"} {
		n.try(agent, "GET", "/v1/route?"+query, nil).refusal(t, http.StatusUnprocessableEntity, "invalid")
	}
	restart(n.flags...)
	n.expectCrossing(4348, 18, 4, true)
	if log := n.log.String(); strings.Count(log, "cached=false") != 1 || strings.Count(log, "cached=true") != 1 || !strings.Contains(log, "preparing roads") {
		t.Error("the roads should be prepared once, and then come from the cache")
	}
	restart(append(n.flags, "--vehicle", "bicycle")...)
	n.expectCrossing(111, 16, 2, true)
	restart()
	n.expectCrossing(150, 24, 2, false)
}

func TestARiderAcrossTheRiverIsNotTheNearest(t *testing.T) {
	n := serve(t, "--osm", riverside(t))
	place := func(id string, lat, lon float64) {
		n.startShift(id)
		n.post(id, lasting(lat, lon))
	}
	for i := range 30 { // more than the search first asks the index for
		place(fmt.Sprint("across-", i), 17.721, 83.30+float64(i)/1e5)
	}
	place("this-bank", 17.72, 83.31)
	n.awaitSearch("lat=17.72&lon=83.3&limit=2", "this-bank across-29")
	n.awaitSearch("lat=17.72&lon=83.3&limit=1&radius_m=500", "across-29")
	type timed struct {
		Metres  float64 `json:"distance_m"`
		Seconds float64 `json:"duration_s"`
	}
	found := decode[struct{ Riders []timed }](t, n.call(agent, "GET", "/v1/riders?lat=17.72&lon=83.3&limit=2", nil).body).Riders
	for i, want := range []timed{{1059, 212}, {115, 863}} {
		if math.Abs(found[i].Metres-want.Metres) > 1 || math.Abs(found[i].Seconds-want.Seconds) > 1 {
			t.Errorf("found %+v, not %+v", found[i], want)
		}
	}
}

func TestAServerThatIsPreparingRoadsStopsWhenItIsAsked(t *testing.T) {
	t.Parallel()
	const side = 250 // junctions, of a grid that takes far longer to prepare than a signal does to arrive
	var objects extract.Objects
	for i := range side {
		street, avenue := &osm.Way{ID: osm.WayID(1 + i)}, &osm.Way{ID: osm.WayID(1 + side + i)}
		for j := range side {
			objects = append(objects, &osm.Node{ID: osm.NodeID(1 + i*side + j), Lat: 10 + float64(i)/1000, Lon: 70 + float64(j)/1000})
			street.Nodes = append(street.Nodes, osm.WayNode{ID: osm.NodeID(1 + i*side + j)})
			avenue.Nodes = append(avenue.Nodes, osm.WayNode{ID: osm.NodeID(1 + j*side + i)})
		}
		street.Tags = osm.Tags{{Key: "highway", Value: "residential"}}
		avenue.Tags = street.Tags
		objects = append(objects, street, avenue)
	}
	file := filepath.Join(t.TempDir(), "grid.osm.pbf")
	must(t, os.WriteFile(file, extracttest.Encode(objects), 0o600))
	n := newNode(t, "--osm", file)
	n.launch()
	eventually(t, "it prepares the roads", func() bool { return strings.Contains(n.log.String(), "preparing roads") })
	if code := n.stop(); code != 0 || strings.Contains(n.log.String(), "roads loaded") {
		t.Errorf("it exited with %d", code)
	}
}
