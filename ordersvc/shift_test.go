package ordersvc

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tiffin/internal/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // every run tries the same cases, unless the command line says otherwise
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

const minute = 60_000

// The model is a timesheet with a box for each minute. Starting ticks every box from then on, and ending clears those
// after it; a fix counts if a box within two minutes of it is ticked.
func TestShiftsAgreeWithATimesheet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			rider  wire.Rider
			worked [70]bool
		)
		for range rapid.IntRange(1, 12).Draw(t, "changes") {
			at := rapid.IntRange(5, 60).Draw(t, "at")
			if rapid.Bool().Draw(t, "on") {
				rider.Shifts = startShift(rider.Shifts, int64(at)*minute)
				for m := at; m < len(worked); m++ {
					worked[m] = true
				}
			} else if n := len(rider.Shifts); n > 0 && int64(at)*minute >= rider.Shifts[n-1].Start {
				var err error
				if rider.Shifts, err = endShift(rider.Shifts, int64(at)*minute); err != nil {
					t.Fatal(err)
				}
				clear(worked[at+1:])
			}
			closeShortBreaks(worked[:])
			if rider.OnShift() != worked[len(worked)-1] {
				t.Fatalf("on shift is %v with %v", rider.OnShift(), rider.Shifts)
			}
			for m := 2; m < len(worked)-2; m++ {
				if got := rider.WorkedAt(int64(m) * minute); got != slices.Contains(worked[m-2:m+3], true) {
					t.Fatalf("worked at minute %d is %v with %v", m, got, rider.Shifts)
				}
			}
		}
	})
}

// closeShortBreaks ticks the boxes of each break of up to four minutes.
func closeShortBreaks(worked []bool) {
	for m := 1; m < len(worked)-3; m++ {
		worked[m] = worked[m] || worked[m-1] && slices.Contains(worked[m:m+4], true)
	}
}

func TestAnEndBeforeTheStartIsASlowClockOrStale(t *testing.T) {
	const start = 100 * minute
	shifts, err := endShift([]wire.Shift{{Start: start}}, start-wire.MaxAhead)
	if err != nil || !slices.Equal(shifts, []wire.Shift{{Start: start, End: start}}) {
		t.Errorf("with a slow clock: %v, %v", shifts, err)
	}
	if shifts, err = endShift([]wire.Shift{{Start: start}}, start-wire.MaxAhead-1); err == nil {
		t.Errorf("an earlier shift's end gave %v", shifts)
	}
}

func TestFlickingTheSwitchDoesNotGrowTheList(t *testing.T) {
	var shifts []wire.Shift
	for at := int64(minute); at < 1000*minute; at += 2 * minute {
		shifts, _ = endShift(startShift(shifts, at), at+minute)
	}
	if len(shifts) > 3 || shifts[0].Start != minute || shifts[len(shifts)-1].End != 1000*minute {
		t.Errorf("the list is %v", shifts)
	}
}
