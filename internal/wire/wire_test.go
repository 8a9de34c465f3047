package wire

import (
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"testing"
)

func TestAnIDIsOnePrintableTopicLevel(t *testing.T) {
	for id, want := range map[string]bool{
		"r1": true, `<a&"b'>`: true, "auth0|42": true, strings.Repeat("ర", 128): true, strings.Repeat("r", 129): false,
		"": false, "a b": false, "a/b": false, "+": false, "#": false, "a\x00": false, "a\n": false, "a\u00a0": false, "a\u202e": false, "\xff": false,
	} {
		if ValidID(id) != want {
			t.Errorf("ValidID(%q) is %v", id, !want)
		}
	}
}

func TestAFixLeavesOutWhatIsUnknownAndKeepsZero(t *testing.T) {
	place := Place{17.7254013, -0.0000001}
	for want, f := range map[string]Fix{
		`{"ts":1,"lat":17.7254013,"lon":-0.0000001}`:                                 {1, place, Unknown, Unknown, Unknown},
		`{"ts":1,"lat":17.7254013,"lon":-0.0000001,"acc":8.1,"speed":0,"bearing":0}`: {1, place, 8.1, 0, 0},
	} {
		if got, err := json.Marshal(f); err != nil || string(got) != want {
			t.Errorf("%s, not %s: %v", got, want, err)
		}
		if got := string(f.AppendPosition(nil)); got != `{"type":"position",`+want[1:] {
			t.Errorf("the position is %s", got)
		}
	}
}

func TestAPositionIsFreshForUnderThirtySeconds(t *testing.T) {
	if f := (Fix{TS: 1000}); !f.Fresh(30_999) || f.Fresh(31_000) {
		t.Error("freshness does not end at 30 s")
	}
}

func TestDistancesAreGreatCircles(t *testing.T) {
	for _, c := range []struct {
		from, to Place
		degrees  float64
	}{
		{Place{17, 83}, Place{17, 83}, 0},
		{Place{17, 83}, Place{18, 83}, 1},
		{Place{0, 179.5}, Place{0, -179.5}, 1},
		{Place{80, 0}, Place{80, 180}, 20},
		{Place{0, 0}, Place{0, 180}, 180},
	} {
		if got := c.from.MetresTo(c.to); !(math.Abs(got-c.degrees*MetresPerDegree) < 1) {
			t.Errorf("%v to %v is %v m", c.from, c.to, got)
		}
	}
}

func TestTheFarSideOfTheWorldHasADistance(t *testing.T) {
	for lat := 0.0; lat < MaxLat; lat += 0.01 {
		if got := (Place{lat, 83.3}).MetresTo(Place{-lat, 83.3 - 180}); !(math.Abs(got-180*MetresPerDegree) < 1) {
			t.Fatalf("from latitude %v it is %v m away", lat, got)
		}
	}
}

func TestGraceReachesTwoMinutesEitherSideOfAShift(t *testing.T) {
	r := Rider{Shifts: []Shift{{1_000_000, 2_000_000}, {Start: 3_000_000}}}
	for ts, want := range map[int64]bool{
		879_999: false, 880_000: true, 2_120_000: true, 2_120_001: false, 2_879_999: false, 2_880_000: true, math.MaxInt64: true,
	} {
		if r.WorkedAt(ts) != want {
			t.Errorf("WorkedAt(%d) is %v", ts, !want)
		}
	}
}

// History's formats write reasons as they are.
func TestEveryReasonIsItsOwnCodeAndWordsThatNeedNoEscaping(t *testing.T) {
	plain, seen := regexp.MustCompile(`^([a-z_]+): [^"\\,<>&[:^print:]]+$`), map[string]bool{}
	for _, text := range reasons[1:] {
		match := plain.FindStringSubmatch(text)
		if match == nil || seen[match[1]] {
			t.Fatalf("%q", text)
		}
		seen[match[1]] = true
	}
}
