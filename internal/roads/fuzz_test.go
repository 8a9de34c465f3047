package roads

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paulmach/osm"
)

func FuzzAnyTagsGiveASpeedThatTheVehicleCanRide(f *testing.F) {
	for _, speed := range []string{"30 mph", "walk", "NaN", "Inf", "-5", "1e-9", "IN:urban", "50;30"} {
		f.Add("highway=primary\noneway=-1\nsurface=mud\nmaxspeed=" + speed)
	}
	f.Add("type=restriction:motorcycle\nexcept=bicycle; psv\nrestriction=no_u_turn")
	f.Fuzz(func(t *testing.T, text string) {
		var tags osm.Tags
		for tag := range strings.SplitSeq(text, "\n") {
			key, value, _ := strings.Cut(tag, "=")
			tags = append(tags, osm.Tag{Key: key, Value: value})
		}
		for vehicle, p := range profiles {
			if r, usable := p.road(tags); usable && !(walking <= r.kmh && r.kmh <= p.fastest()) {
				t.Errorf("a %s rides it at %v km/h", vehicle, r.kmh)
			}
			if kind := p.restriction(tags); !strings.Contains(text, kind) {
				t.Errorf("a %s is under %q", vehicle, kind)
			}
		}
	})
}

func FuzzAPlaceIsOnTheMap(f *testing.F) {
	for _, seed := range []string{"17.7254, 83.3", "NaN,1", "1,Inf", "86,0", "1,2,3", "0x1p2,1_0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := parsePlace("from", text); err == nil && !(math.Abs(p.Lat) < 85.1 && math.Abs(p.Lon) <= 180) {
			t.Errorf("%q is read as %v", text, p)
		}
	})
}

// The file is given the right key and checksum, or nothing would get past them.
func FuzzACachesArraysLieWithinItsFile(f *testing.F) {
	f.Add(make([]byte, 14*word))
	f.Add(append([]byte{9, 0, 0, 0, 0, 0, 0, 0}, make([]byte, 15*word)...))
	f.Add(binary.LittleEndian.AppendUint64(nil, math.MaxUint64))
	c := cache{path: filepath.Join(f.TempDir(), "graph")}
	f.Fuzz(func(t *testing.T, arrays []byte) {
		file := append(c.key[:], arrays...)
		if err := os.WriteFile(c.path, binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file)), 0o600); err != nil {
			t.Fatal(err)
		}
		r, size := &Router{graph: &Graph{}}, 0
		c.load(r)
		for _, a := range r.arrays() {
			size += len(a.bytes())
		}
		if size > len(arrays) {
			t.Errorf("%d bytes gave arrays of %d", len(arrays), size)
		}
	})
}

// Each word is a way through the letters of a town, of which some are missing, or a restriction such as ab>b>bc.
func FuzzAnyWaysAndRestrictionsGiveFiniteRoutes(f *testing.F) {
	f.Add("abc be def cf abc>b>be be>def>cf aa az ab>z>q")
	f.Add("abeda bc cfe abeda>abeda>abeda bc>c>bc")
	f.Fuzz(func(t *testing.T, text string) {
		s := draw("a b c\n\nd e f\n\ng h i")
		for i, word := range strings.Fields(text[:min(len(text), 200)]) {
			switch {
			case len(word) == 1:
			case strings.Contains(word, ">"):
				s.add(word + " restriction=" + []string{"no_left_turn", "only_straight_on"}[i%2])
			default:
				s.add(word + " oneway=" + []string{"no", "no", "yes"}[i%3])
			}
		}
		for vehicle := range profiles {
			router := open(t, s.objects, vehicle)
			for _, to := range "bcefi" {
				from := s.place('a')
				if r := router.Route(from, s.place(to)); !(r.Metres >= from.MetresTo(s.place(to))*0.99 && r.Metres < 1e6) || r.Duration <= 0 {
					t.Errorf("to %c, a %s rides %v m in %v", to, vehicle, r.Metres, r.Duration)
				}
			}
		}
	})
}
