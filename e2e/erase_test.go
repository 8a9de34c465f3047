package e2e

import (
	"testing"
	"time"
)

func TestOneCallErasesARidersHistoryAndPositionForGood(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		past := []fix{at(3*time.Hour, 17.72), at(time.Minute, 17.72), at(-2*time.Second, 17.7201)} // the last is from a clock that runs ahead
		for _, rider := range []string{"gone", "kept"} {
			d.riders.startShift(rider)
			d.riders.post(rider, past)
		}
		d.watchers.call(service, "DELETE", "/v1/riders/gone/history", nil)
		check := func(when string) {
			t.Helper()
			if history, r := d.riders.history("gone"), d.watchers.rider("gone"); len(history) > 0 || r.Position != nil {
				t.Fatalf("%s, the history is %v and the position %v", when, history, r.Position)
			}
			if history, r := d.riders.history("kept"), d.watchers.rider("kept"); len(history) != len(past) || r.Position == nil {
				t.Fatalf("%s, another rider's history is %v and their position %v", when, history, r.Position)
			}
		}
		check("at once")
		d.riders.post("gone", past)
		check("after the phone sent it all again")
		d.restart()
		check("after a restart")

		again := at(-3*time.Second, 17.7202)
		d.riders.post("gone", again)
		if history, r := d.watchers.history("gone"), d.watchers.rider("gone"); len(history) != 1 || r.Position == nil || r.Position.TS != again.TS {
			t.Fatalf("after a new fix, the history is %v and the position %v", history, r.Position)
		}
	}, "--archive-every", "200ms")
}

func TestRetentionHidesOlderFixes(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.startShift("r1")
		recent := at(time.Hour, 17.72)
		d.riders.post("r1", []fix{at(50*time.Hour, 17.72), recent})
		if history := d.watchers.history("r1"); len(history) != 1 || history[0].TS != recent.TS {
			t.Fatalf("history is %v", history)
		}
	}, "--retention", "48h")
}

func TestRetentionEndsALastPositionOnEmbeddedStores(t *testing.T) {
	t.Parallel()
	n := serve(t, "--retention", "48h", "--archive-every", "50ms")
	for rider, age := range map[string]time.Duration{"old": 50 * time.Hour, "recent": time.Hour} {
		n.startShift(rider)
		n.post(rider, at(age, 17.72))
	}
	eventually(t, "the old position is gone", func() bool { return n.rider("old").Position == nil })
	n.kill()
	n.start()
	if old, recent := n.rider("old").Position, n.rider("recent").Position; old != nil || recent == nil {
		t.Fatalf("after a restart the positions are %v and %v", old, recent)
	}
}
