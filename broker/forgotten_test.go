package broker

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"tiffin/internal/auth"
)

func TestAnOrderThatNobodyEndsStopsShowingItsRiderAfterTwelveHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, _ := newRig(roomy)
		rider, watcher := logIn(t, b, auth.Rider, 0, week), dial(b)
		watcher.send(v5.connect(auth.Customer, "c1", 0, week), v5.subscribe("orders/o1"))
		synctest.Wait()
		for _, step := range []struct {
			wait  time.Duration
			shown bool
		}{{12 * time.Hour, true}, {time.Second, false}} {
			time.Sleep(step.wait)
			rider.send(v5.publish("riders/r1/fix", 0, 0, fixAged(0)))
			synctest.Wait()
			if got, closed := watcher.take(); closed || bytes.Contains(got, []byte(`"position"`)) != step.shown {
				t.Errorf("%+v: the watcher got %q; closed %v", step, got, closed)
			}
		}
	})
}
