package ingest

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"tiffin/internal/wire"
)

func FuzzAStockAppsMessageIsAtMostOneFixAndThatIsSoundOrRefused(f *testing.F) {
	for _, seed := range []string{
		"", "{", "[]", "null", "lat=Inf&lon=1", "location=1,2&speed=1e999&accuracy=-Inf", "lat=1&lon=2&timestamp=2027-01-02+18:00:00+05:30",
		fmt.Sprintf("lat=17.72&lon=83.3&timestamp=%d&speed=3&bearing=NaN", now/1000),
		fmt.Sprintf(`{"_type":"location","tst":%d,"lat":17.72,"lon":83.3,"acc":7,"vel":22,"cog":90}`, now/1000),
		`{"device_id":"r1","location":{"timestamp":"","coords":{"latitude":17.72,"longitude":83.3,"speed":-1}}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []Format{OwnTracks, parseOsmAnd(text, nil, now).format, parseOsmAnd("", []byte(text), now).format} {
			var m Message
			if fault := format(&m, []byte(text), now); len(m.Entries) > 1 || fault != 0 && len(m.Entries) > 0 {
				t.Fatalf("%q gave %v and %q", text, m.Entries, fault)
			}
			for _, e := range m.Entries {
				written, _ := e.Fix.MarshalJSON()
				sound := math.Abs(e.Fix.Lat) <= wire.MaxLat && math.Abs(e.Fix.Lon) <= 180 && now-wire.MaxAge <= e.Fix.TS && e.Fix.TS <= now+wire.MaxAhead
				if !json.Valid(written) || !sound && e.Verdict != wire.Refused {
					t.Fatalf("%q gave %s", text, written)
				}
			}
		}
	})
}
