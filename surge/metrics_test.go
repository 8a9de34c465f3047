package surge

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
)

func TestMetricsShowARushAPauseAndThatNobodyMeasures(t *testing.T) {
	r, value := newRig(t), testutil.ToFloat64
	r.hire("r1", kitchen)
	r.place(40, "")
	r.pass(10 * time.Minute)
	if r.measure(); value(zonesAt.WithLabelValues("5")) == 0 || value(highestStress) < settings.From[Fee] || value(unmeasured) != 0 {
		t.Errorf("in a rush, %v zones are at level 5, with a stress of %v", value(zonesAt.WithLabelValues("5")), value(highestStress))
	}
	must(t, r.decide(t.Context(), decision{ZoneAt(kitchen), Override{Paused: true, Until: r.Now().Add(time.Hour).UnixMilli()}}))
	r.jump(3 * time.Minute)
	if r.measure(); value(zonesAt.WithLabelValues("5")) != 0 || value(zonesAt.WithLabelValues("paused")) != 1 || value(unmeasured) != 1 {
		t.Error("a stale picture, or a pause, does not show")
	}
}
