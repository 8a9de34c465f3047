package surge

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func TestMetricsShowARushAPauseAndThatNobodyMeasures(t *testing.T) {
	r := newRig(t)
	expect := func(samples map[string]bool) {
		t.Helper()
		r.measure()
		scraped := httptest.NewRecorder()
		promhttp.Handler().ServeHTTP(scraped, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		for sample, want := range samples {
			if strings.Contains(scraped.Body.String(), "\ntiffin_surge_"+sample+"\n") != want {
				t.Errorf("%s should be %v", sample, want)
			}
		}
	}
	r.hire("r1", kitchen)
	r.place(40, "")
	r.pass(10 * time.Minute)
	expect(map[string]bool{`zones{level="5"} 0`: false, "highest_stress 0": false, "stale 0": true})

	must(t, r.decide(t.Context(), decision{ZoneAt(kitchen), Override{Paused: true, Until: r.Now().Add(time.Hour).UnixMilli()}}))
	r.jump(3 * time.Minute)
	expect(map[string]bool{`zones{level="5"} 0`: true, `zones{level="paused"} 1`: true, "highest_stress 0": true, "stale 1": true})
}
