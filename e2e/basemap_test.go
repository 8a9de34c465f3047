package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tiffin/internal/need"
)

type baseGround struct {
	Style, Tiles string
	OSM          bool
}

func (n *node) ground() baseGround {
	n.t.Helper()
	return decode[baseGround](n.t, n.call("", "GET", "/basemap.json", nil).body)
}

// realExtract skips under the race detector, which makes loading ten times slower. The demo's town takes the same path there.
func realExtract(t *testing.T, city string) string {
	t.Helper()
	if slices.Contains(buildFlags, "-race") {
		t.Skip("a real extract loads too slowly under the race detector")
	}
	return need.Dataset(t, "osm/"+city+".osm.pbf")[0]
}

func TestAnExtractsTilesNeedNoLoginAndCarryTheCredit(t *testing.T) {
	t.Parallel()
	n := serve(t, "--osm", realExtract(t, "monaco"))
	ground := n.ground()
	tile := n.call("", "GET", "/"+strings.Replace(ground.Tiles, "{z}/{x}/{y}", "14/8529/5974", 1), nil).body
	if !ground.OSM || !strings.Contains(string(tile), "Rue Grimaldi") {
		t.Errorf("the ground is %+v, and its tile has %d bytes", ground, len(tile))
	}
}

func TestWithNoExtractThereAreNoTiles(t *testing.T) {
	t.Parallel()
	n := serve(t)
	if ground, tile := n.ground(), n.try("", "GET", "/tiles/0/0/0", nil); ground != (baseGround{}) || tile.status != http.StatusNotFound {
		t.Errorf("the ground is %+v, and a tile got %d", ground, tile.status)
	}
}

func TestABadGroundStopsTheStartAndIsNamed(t *testing.T) {
	t.Parallel()
	xml := filepath.Join(t.TempDir(), "city.osm")
	must(t, os.WriteFile(xml, []byte(`<?xml version="1.0"?><osm version="0.6"></osm>`), 0o600))
	const usage = 80 // the exit code for a flag that is wrong on its face
	for _, c := range []struct {
		command, flag, value, says string
		code                       int
	}{
		{"serve", "--map-style", "style.json", "--map-style must look like", usage},
		{"serve", "--map-style", "https://maps.example.com;script-src/style.json", "--map-style must look like", usage},
		{"serve", "--osm", xml, `city\.osm.*\.osm\.pbf`, 1},
		{"demo", "--osm", "absent.osm.pbf", "absent.osm.pbf: no such file", 1},
	} {
		run := inBackground(t, []string{"TIFFIN_DATA=" + t.TempDir()}, c.command, c.flag, c.value, "--mqtt", need.Address(t), "--http", need.Address(t))
		run.printed(c.says)
		run.exits(c.code)
	}
}
