package history

import (
	"errors"
	"io"
	"strings"
	"testing"

	"tiffin/internal/wire"
)

var entry = wire.Entry{
	Fix:     wire.Fix{TS: 1798900000007, Place: wire.Place{Lat: -0.0000001, Lon: 83.3}, Acc: 2200, Speed: 0, Bearing: wire.Unknown},
	Verdict: wire.Suspect, Reason: wire.TooCoarse,
}

func TestAnEntryInEachFormat(t *testing.T) {
	reason := wire.TooCoarse.String()
	object := `{"ts":1798900000007,"lat":-0.0000001,"lon":83.3,"acc":2200,"speed":0,"verdict":"suspect","reason":"` + reason + `"}`
	for name, want := range map[string]string{
		"jsonl":   object + "\n",
		"geojson": `{"type":"Feature","geometry":{"type":"Point","coordinates":[83.3,-0.0000001]},"properties":` + object + `}`,
		"csv":     "1798900000007,-0.0000001,83.3,2200,0,,suspect," + reason + ",2027-01-02T14:26:40.007Z\n",
		"gpx":     `<trkpt lat="-0.0000001" lon="83.3"><time>2027-01-02T14:26:40.007Z</time><desc>` + reason + "</desc><type>suspect</type></trkpt>\n",
	} {
		if got := string(formats[name].entry(nil, entry)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestGPXHasTheDateLineOnlyAsWest(t *testing.T) {
	e := entry
	e.Fix.Lon = 180
	if got := string(appendTrackPoint(nil, e)); !strings.Contains(got, `lon="-180"`) {
		t.Error(got)
	}
}

func TestAHistoryIsWrittenAsItIsReadAndGetsNoFootIfTheStoreFails(t *testing.T) {
	for name, f := range formats {
		var out strings.Builder
		err := f.write(&out, "r1", func(yield func(wire.Entry, error) bool) {
			for range 10_000 {
				yield(entry, nil)
			}
			if out.Len() == 0 {
				t.Errorf("%s holds everything back", name)
			}
			yield(wire.Entry{}, io.ErrUnexpectedEOF)
		})
		if !errors.Is(err, io.ErrUnexpectedEOF) || f.foot != "" && strings.HasSuffix(out.String(), f.foot) {
			t.Errorf("%s ended as if whole: %v", name, err)
		}
	}
}
