//go:build !race

package mdrp_test

import (
	"path/filepath"
	"testing"

	"tiffin/internal/mdrp"
	"tiffin/internal/need"
)

// The days are Grubhub's, from github.com/grubhub/mdrplib. They run on one goroutine, so the race detector would only slow them.
func TestPublishedDays(t *testing.T) {
	for pattern, target := range map[string]float64{"0[or]50t*": 30.93, "[2468]o100t100s1p100": 31.5} {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			dirs, mean := need.Dataset(t, "mdrp/"+pattern), 0.0
			for _, dir := range dirs {
				in, err := mdrp.Read(dir)
				if err != nil {
					t.Fatal(err)
				}
				got := play(t, in).Summary()
				t.Logf("%s %+v", filepath.Base(dir), got)
				if mean += got.ClickToDoor / float64(len(dirs)); got.Undelivered > 0 {
					t.Errorf("%s has undelivered orders", dir)
				}
			}
			if t.Logf("mean click-to-door %.2f", mean); mean > target {
				t.Errorf("the target is %v", target)
			}
		})
	}
}
