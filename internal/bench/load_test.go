package bench

import (
	"testing"
	"time"
)

func TestAFixIsRecognisedByItsTimeInMilliseconds(t *testing.T) {
	start := time.Unix(1_800_000_000, 999_999)
	for _, c := range []Config{{Riders: 1, Rate: MaxPerRider}, {Riders: 7, Rate: 3}, {Riders: 9000, Rate: 9000*MaxPerRider - 1}} {
		for _, rider := range []int{0, c.Riders / 2, c.Riders - 1} {
			for _, round := range []int{0, 1, 2, 999, 100_000_000} {
				ts := start.Add(c.dueAfter(rider, round)).UnixMilli()
				if got := c.roundAt(rider, time.UnixMilli(ts).Sub(start)); got != round {
					t.Errorf("%d riders at %d/s: rider %d's round %d is taken for %d", c.Riders, c.Rate, rider, round, got)
				}
			}
		}
	}
}
