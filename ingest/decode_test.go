package ingest

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"tiffin/internal/wire"
)

const now = 1_798_900_000_000

func decoded(payload string) ([]wire.Entry, wire.Reason) {
	var m Message
	unreadable := Native(&m, []byte(payload), now)
	return m.Entries, unreadable
}

// decodedSlowly reads a message with the standard library alone.
func decodedSlowly(payload string) (entries []wire.Entry, unreadable wire.Reason) {
	if !json.Valid([]byte(payload)) {
		return nil, wire.NotJSON
	}
	var elements []json.RawMessage
	if json.Unmarshal([]byte(payload), &elements) != nil || elements == nil {
		elements = []json.RawMessage{[]byte(payload)}
	}
	for _, element := range elements {
		if r := blank; json.Unmarshal(element, &r) == nil {
			entries = append(entries, r.entry(now))
		} else {
			entries = append(entries, refused(0, wire.NotAFix))
		}
	}
	return entries, 0
}

func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	const place = `"ts":1798900000000,"lat":17.72,"lon":83.3`
	for _, seed := range []string{
		``, ` `, `null`, `7`, `"ts"`, `[]`, `[[]]`, `[null,true,{}]`, "\ufeff{}", "{}\x00", "[]\x00x", `{}{}`, `[{},]`, `[,]`, `[1 2]`,
		`{"ts":1.7989e12,"lat":17.720000000000000639,"lon":8330e-2}`, `{"\u0074s":1798900000000,"LAT":1,"lon":-0}`,
		`{"ts":1798900000000,"lat":0.1234567890123456789,"lon":9007199254740993e-14}`,
	} {
		f.Add(seed)
	}
	for _, member := range []string{
		`"acc":8,"speed":5.2,"bearing":90`, `"acc":null`, `"lat":null`, `"lat":18`, `"acc":"8"`, `"acc":1e999`, `"acc":1e-999`, ``,
		`"acc":01`, `"acc":1.`, `"acc":.5`, `"acc":+1`, `"acc":-`, `"acc":1e`, `"acc":NaN`, `"acc":0x10`, `"acc":1_0`, `"acc":nul`,
		`"x":01`, `"x":1.e`, `"x":tru`, `"x":[1,,]`, `"x":{"a"}`, `"x":[}`, `"x":"\q"`, `"x":"\u12"`, "\"x\":\"\n\"", "\"x\":\"\xff\"",
		`"x":{"lat":1,"y":["]}",{}]}`, `"x":"\\"`, `"\ud800":1`, `"x"1`, `"\`, "\"\x01\":1", `"ſpeed":1`,
	} {
		f.Add("{" + place + "," + member + "}")
		f.Add("[{" + place + "} , {" + member + "," + place + "}]")
	}
	f.Fuzz(func(t *testing.T, payload string) {
		decoded("[{" + place + "},{" + place + "},{" + place + "}]") // nothing may be left of it in the buffers that are reused
		got, unreadable := decoded(payload)
		want, wantUnreadable := decodedSlowly(payload)
		if unreadable != wantUnreadable || unreadable == 0 && !slices.Equal(got, want) {
			t.Fatalf("%q\n got %v %q\nwant %v %q", payload, got, unreadable, want, wantUnreadable)
		}
	})
}

func TestAnInvalidFixIsRefusedWithItsReasonAndKeepsNoPlace(t *testing.T) {
	text := func(ts int64, lat, lon float64) string {
		return fmt.Sprintf(`{"ts":%d,"lat":%v,"lon":%v}`, ts, lat, lon)
	}
	for payload, want := range map[string]wire.Reason{
		text(now+wire.MaxAhead, 1, 1):        0,
		text(now+wire.MaxAhead+1, 1, 1):      wire.Future,
		text(math.MaxInt64, 1, 1):            wire.Future,
		text(now-wire.MaxAge, 1, 1):          0,
		text(now-wire.MaxAge-1, 1, 1):        wire.TooOld,
		text(math.MinInt64, 1, 1):            wire.TooOld,
		text(now/1000, 1, 1):                 wire.Seconds,
		text(now, wire.MaxLat, 180):          0,
		text(now, -wire.MaxLat, -180):        0,
		text(now, -85.0511288, 1):            wire.OffTheMap,
		text(now, 1, 180.0000001):            wire.OffTheMap,
		text(now, 0, 1):                      0,
		text(now, 1, 0):                      0,
		text(now, 0, 0):                      wire.NoSignal,
		`{"ts":null,"lat":1,"lon":1}`:        wire.NoTime,
		`{"ts":1798900000000,"lat":1}`:       wire.NoPlace,
		`{"ts":"yesterday","lat":1,"lon":1}`: wire.NotAFix,
		`"here"`:                             wire.NotAFix,
	} {
		entries, _ := decoded(payload)
		if len(entries) != 1 || entries[0].Reason != want || (entries[0].Fix.Place == wire.Place{}) != (want != 0) {
			t.Errorf("%s gave %+v, not %q", payload, entries, want)
		}
	}
}

func TestImpossibleDetailsAreUnknownAndCostNoFix(t *testing.T) {
	const unknown = wire.Unknown
	for members, want := range map[string][3]float32{
		`"acc":0,"speed":0,"bearing":0`:           {0, 0, 0},
		`"acc":8.5,"speed":5.2,"bearing":360`:     {8.5, 5.2, 360},
		`"acc":-1,"speed":-1,"bearing":-1`:        {unknown, unknown, unknown},
		`"acc":null,"speed":null,"bearing":null`:  {unknown, unknown, unknown},
		`"battery":{"speed":7}`:                   {unknown, unknown, unknown},
		`"acc":1e300,"speed":1e300,"bearing":361`: {2e7, unknown, unknown}, // a wild accuracy must still read as coarse
	} {
		entries, _ := decoded(`{"ts":1798900000000.7,"lat":17.72,"lon":83.3,` + members + `}`)
		if f := entries[0].Fix; entries[0].Reason != 0 || f.TS != now || [3]float32{f.Acc, f.Speed, f.Bearing} != want {
			t.Errorf("%s gave %+v", members, entries)
		}
	}
}

// Each of these would take hours in quadratic time, or end the process by using up its stack.
func TestTheLargestMessagesAreSurvivedWhateverTheirShape(t *testing.T) {
	const size = maxBody
	fix := func(members string) string { return `{` + members + `"ts":1798900000000,"lat":1,"lon":1}` }
	for name, c := range map[string]struct {
		payload    string
		fixes      int
		unreadable wire.Reason
	}{
		"open arrays":      {strings.Repeat("[", size), 0, wire.NotJSON},
		"open objects":     {strings.Repeat(`{"x":`, size/5), 0, wire.NotJSON},
		"a deep member":    {fix(`"x":` + strings.Repeat("[", size/2) + strings.Repeat("]", size/2) + ","), 0, wire.NotJSON},
		"many members":     {fix(strings.Repeat(`"\n":1,`, size/7)), 1, 0},
		"escapes in a key": {fix(`"` + strings.Repeat(`\n`, size/2) + `":1,`), 1, 0},
		"escapes in text":  {fix(`"x":"` + strings.Repeat(`\"`, size/2) + `",`), 1, 0},
		"a long number":    {fix(`"acc":1.` + strings.Repeat("1", size) + ","), 1, 0},
		"the most fixes":   {"[" + strings.Repeat("{},", maxFixes-1) + "{}]", maxFixes, 0},
		"one too many":     {"[" + strings.Repeat("{},", maxFixes) + "{}]", 0, wire.TooMany},
		"far too many":     {"[" + strings.Repeat("0,", size/2) + "0]", 0, wire.TooMany},
	} {
		t.Run(name, func(t *testing.T) {
			if entries, unreadable := decoded(c.payload); len(entries) != c.fixes || unreadable != c.unreadable {
				t.Errorf("%d fixes, and %q", len(entries), unreadable)
			}
		})
	}
}
