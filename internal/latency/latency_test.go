package latency

import (
	"testing"
	"time"
)

func TestPercentilesAreNeverUnderstatedAndAtMostOnePercentOver(t *testing.T) {
	var h Histogram
	for i := range 10_000 {
		h.Add(time.Duration(i+1) * time.Millisecond)
	}
	for p, want := range map[float64]time.Duration{50: 5 * time.Second, 99: 9900 * time.Millisecond, 100: 10 * time.Second} {
		if got := h.Percentile(p); got < want || got > min(want+want/100, 10*time.Second) {
			t.Errorf("p%v is %v, not %v", p, got, want)
		}
	}
}

func TestDurationsOffTheScaleAreCounted(t *testing.T) {
	var h Histogram
	if shown := h.Show(50); shown != "-" {
		t.Errorf("the median of nothing is %s", shown)
	}
	h.Add(-time.Second)
	h.Add(100 * time.Hour)
	if h.Count() != 2 || h.Percentile(50) > time.Microsecond || h.Percentile(100) != 100*time.Hour {
		t.Errorf("%d durations, median %v, longest %v", h.Count(), h.Percentile(50), h.Percentile(100))
	}
}
