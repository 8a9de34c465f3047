package outbox

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Each file in testdata/formats is what one version left on a phone, and is never changed once released.
func TestEveryStoredFormatStillOpens(t *testing.T) {
	fix := Fix{Stamp{Seq: 2, Time: 1798900006000}, 177254000, 833000000, 80, 52, 900}
	tap := Tap{Stamp{Seq: 4, Time: 1798900008000}, "t2", "deliver", "o1"}
	if name := os.Getenv("TIFFIN_NEW_FIXTURE"); name != "" {
		b := holding(t, nil)
		must(t, b.AddFix(Fix{Time: 1798900000000, Unsettled: true}))
		must(t, b.AddFix(Fix{Stamp{Time: 1798900004000, Unsettled: true}, fix.Lat, fix.Lon, fix.Acc, fix.Speed, fix.Bearing}))
		must(t, b.AddTap(Tap{Stamp{Time: 1798900005000, Unsettled: true}, "t1", "pickup", "o1"}))
		must(t, b.AddTap(Tap{Stamp{Time: 1798900006000, Unsettled: true}, tap.ID, tap.Type, tap.Order}))
		b.ClockSet(1000)
		b.Settle(2000)
		b.FixesDone(b.Oldest(1, math.MaxInt32))
		b.TapDone(b.Taps()[0])
		must(t, os.WriteFile(filepath.Join("testdata/formats", name), b.bytes(t), 0o600))
	}
	files, err := filepath.Glob("testdata/formats/*")
	if err != nil || len(files) == 0 {
		t.Fatalf("there are no fixtures: %v", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		b := holding(t, text)
		if !slices.Equal(b.Oldest(10, math.MaxInt32), []Fix{fix}) || !slices.Equal(b.Taps(), []Tap{tap}) || len(b.troubles) > 0 {
			t.Errorf("%s holds %+v and %+v, with the troubles %v", file, b.Oldest(10, math.MaxInt32), b.Taps(), b.troubles)
		}
	}
}
