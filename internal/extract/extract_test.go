package extract_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/extract/extracttest"
	"tiffin/internal/need"
)

var street = extract.Objects{
	&osm.Node{ID: -1, Lat: 1, Lon: 2},
	&osm.Node{ID: 2, Lat: 1.001, Lon: 2},
	&osm.Way{ID: 1, Nodes: osm.WayNodes{{ID: -1}, {ID: 2}}, Tags: osm.Tags{{Key: "highway", Value: "road"}}},
}

func save(t testing.TB, content []byte) string {
	file := filepath.Join(t.TempDir(), "in.osm.pbf")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// expect reads a source, which must have the street's two nodes, or else fail with these words.
func expect(t *testing.T, source extract.Source, words string) {
	t.Helper()
	nodes := 0
	err := source.Scan(t.Context(), osm.TypeNode, func(osm.Object) { nodes++ })
	if words == "" && (err != nil || nodes != 2) || words != "" && (err == nil || !strings.Contains(err.Error(), words)) {
		t.Errorf("got %d nodes and %v; wanted %q", nodes, err, words)
	}
}

func TestAFileThatCannotBeReadIsRefusedWithTheCause(t *testing.T) {
	whole := extracttest.Encode(street)
	expect(t, street, "")
	expect(t, extract.File(save(t, whole)), "")
	expect(t, extract.File(save(t, nil)), "not an .osm.pbf")
	expect(t, extract.File(save(t, []byte(`<?xml version="1.0"?><osm/>`))), "not an .osm.pbf")
	expect(t, extract.File(t.TempDir()), "not an .osm.pbf")
	expect(t, extract.File(save(t, whole[:len(whole)-1])), "cut short")
	expect(t, extract.File(save(t, binary.BigEndian.AppendUint32(whole, 13))), "cut short")
	whole[len(whole)-2]++
	expect(t, extract.File(save(t, whole)), "damaged")
}

func TestEachEncodingThatOsmiumWritesIsReadOrExplained(t *testing.T) {
	osmium, in := need.Program(t, "osmium"), save(t, extracttest.Encode(street))
	for options, words := range map[string]string{
		"add_metadata=true": "", "add_metadata=false": "", "pbf_compression=none": "", "locations_on_ways=true": "",
		"pbf_dense_nodes=false": "osmium cat", "pbf_compression=lz4": "osmium cat",
	} {
		out := filepath.Join(t.TempDir(), "out.osm.pbf")
		if text, err := exec.Command(osmium, "cat", in, "-o", out, "-f", "pbf,"+options).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", options, err, text)
		}
		expect(t, extract.File(out), words)
	}
}

func TestNodesAreFoundInAFileThatHasItsLocationsOnItsWays(t *testing.T) {
	in, out := save(t, extracttest.Encode(street)), filepath.Join(t.TempDir(), "out.osm.pbf")
	if text, err := exec.Command(need.Program(t, "osmium"), "add-locations-to-ways", in, "-o", out).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	var places [2][]string
	for i, file := range []string{in, out} {
		err := extract.File(file).Scan(t.Context(), osm.TypeNode, func(o osm.Object) {
			n := o.(*osm.Node)
			places[i] = append(places[i], fmt.Sprintf("%d %.7f %.7f", n.ID, n.Lat, n.Lon))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(places[0]) == 0 || !slices.Equal(places[0], places[1]) {
		t.Errorf("the nodes were %v, and are %v", places[0], places[1])
	}
}
