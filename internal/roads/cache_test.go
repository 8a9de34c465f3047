package roads

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tiffin/internal/extract"
	"tiffin/internal/extract/extracttest"
)

func TestTheCacheIsUsedOnlyWhenItIsWholeAndOfThisExtract(t *testing.T) {
	dir := t.TempDir()
	file, kept := extract.File(filepath.Join(dir, "town.osm.pbf")), filepath.Join(dir, "car.graph")
	write := func(name string, content []byte) {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := draw("a b\n\nc d", "ab oneway=yes", "acdb")
	expect := func(vehicle Vehicle, dir string, cached bool, want string) {
		t.Helper()
		if c, _ := cacheFor(file, vehicle, dir); c.load(&Router{graph: &Graph{}}) != cached {
			t.Errorf("a usable cache: wanted %v", cached)
		}
		r, err := Open(t.Context(), file, vehicle, dir)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.spell(r.Route(s.place('b'), s.place('a'))); got != want {
			t.Errorf("the route is %s, not %s", got, want)
		}
	}
	write(string(file), extracttest.Encode(s.objects))
	expect(Car, dir, false, "bdca")
	expect(Car, dir, true, "bdca")
	expect(Bicycle, dir, false, "bdca")
	expect(Car, filepath.Join(string(file), "no folder can be here"), false, "bdca")

	whole, _ := os.ReadFile(kept)
	flipped := bytes.Clone(whole)
	flipped[len(whole)/2]++
	for _, damaged := range [][]byte{nil, whole[:20], whole[:len(whole)-8], flipped, slices.Concat(whole, whole)} {
		write(kept, damaged)
		expect(Car, dir, false, "bdca")
		expect(Car, dir, true, "bdca")
	}

	s.add("ba")
	write(string(file), extracttest.Encode(s.objects))
	expect(Car, dir, false, "ba")
}
