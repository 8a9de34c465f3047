package tiffin

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAfterAGapTheNewestGoFirstAndASlowBacklogHoldsUpNoLiveFix(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		const backlog = 5000
		g.down, g.ackDelay = true, 5*time.Millisecond // 16 kbit/s
		r := g.rider(g.config(), t.TempDir())
		for ts := range int64(backlog) {
			must(t, r.Record(ts+1, 17.72, 83.3, 8, -1, -1))
		}
		g.do(func() { g.down = false })
		r.NetworkChanged()
		for ts := int64(backlog + 1); ts <= backlog+10; ts++ {
			g.do(func() {})
			must(t, r.Record(ts, 17.72, 83.3, 8, -1, -1))
			time.Sleep(2 * time.Second)
			g.do(func() {
				if !slices.Contains(slices.Concat(g.messages...), ts) {
					t.Errorf("live fix %d waited over 2 s", ts)
				}
			})
		}
		if r.Pending() == 0 {
			t.Error("the backlog was gone too soon to show anything")
		}
		must(t, r.Flush(60_000))
		g.do(func() {
			all := slices.Sorted(slices.Values(slices.Concat(g.messages...)))
			if !slices.Equal(g.messages[0], []int64{backlog - 2, backlog - 1, backlog}) || len(all) != backlog+10 || len(slices.Compact(all)) != backlog+10 {
				t.Errorf("the first message was %v, and %d fixes came in all", g.messages[0], len(all))
			}
		})
	})
}

func TestAWrongClockIsCorrectedOnceSoThatARepeatKeepsItsTime(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.down, g.noAcks, g.ahead = true, true, 3*time.Hour
		config, folder := g.config(), t.TempDir()
		config.TrueTimes = false
		phone := time.Now().UnixMilli() - 5000
		want := phone + g.ahead.Milliseconds()
		r := g.rider(config, folder)
		must(t, r.Record(phone, 17.72, 83.3, 8, -1, -1))
		must(t, r.Pickup("o1", phone))
		r.Close() // before it ever heard the server

		g.do(func() { g.down = false })
		r = g.rider(config, folder)
		g.do(func() { g.noAcks, g.ahead = false, 3*time.Hour+time.Minute })
		if got := r.ServerTime(); got != want+5000 {
			t.Errorf("the server's time is %d, not %d", got, want+5000)
		}
		r.Close() // with the fix sent, but not acknowledged

		r = g.rider(config, folder)
		must(t, r.Flush(1000))
		must(t, r.Record(phone, 17.72, 83.3, 8, -1, -1))
		g.do(func() {
			if got := slices.Concat(g.messages...); !slices.Equal(got, []int64{want, want, want + 60_000}) || !strings.Contains(g.calls[0], fmt.Sprint(want)) {
				t.Errorf("want %d, got the fixes %v and the calls %q", want, got, g.calls)
			}
		})
	})
}

func TestAClockThatIsPutRightOfflineIsRememberedByTheNextRun(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.down, g.phoneAhead = true, -10_000*time.Hour
		config, folder := g.config(), t.TempDir()
		var want []int64
		for range 3 {
			r := g.rider(config, folder)
			for range 2 {
				must(t, r.Record(0, 17.72, 83.3, 8, -1, -1))
				want = append(want, time.Now().UnixMilli())
				time.Sleep(time.Minute)
				g.do(func() { g.phoneAhead = 0 })
			}
			r.Close()
		}
		g.do(func() { g.down = false })
		must(t, g.rider(config, folder).Flush(1000))
		g.do(func() {
			if got := slices.Sorted(slices.Values(slices.Concat(g.messages...))); !slices.Equal(got, want) {
				t.Errorf("the times are %v, not %v", got, want)
			}
		})
	})
}

func TestOnlyTheAPIsOwnAnswerEndsATapAndFixesWaitForTheirShift(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.answers = []string{
			problem(503, "unavailable"), `200 <html>Log in to the Wi-Fi`, `200 {"captive":true}`, `404 <html>nginx`, `403 {"code":"a_firewall"}`, `302 `,
			problem(404, "no_route"), problem(400, "malformed"), problem(429, "slow_down"), problem(401, "unauthorized"),
			`200 {"id":"r1","code":7}`, problem(409, "not_allowed"), problem(500, "internal"),
		}
		r := g.rider(g.config(), t.TempDir())
		must(t, r.StartShift(1))
		must(t, r.Record(2, 17.72, 83.3, 8, -1, -1))
		must(t, r.Deliver("o1", 3))
		must(t, r.Pickup("o1", 4))
		for ; r.Pending() > 0; time.Sleep(100 * time.Millisecond) {
			g.do(func() {
				if len(g.calls) < 11 && len(g.messages) > 0 {
					t.Fatal("a fix went before its shift")
				}
			})
		}
		g.hears("true mqtt", "problem api unavailable start_shift", "false the token was refused: why", "true mqtt", "problem tap not_allowed deliver o1")
		g.do(func() {
			calls := slices.Compact(slices.Clone(g.calls))
			if len(g.calls) != 14 || len(calls) != 3 || calls[0] != `/v1/riders/r1/shift {"at":1,"on":true}` || !strings.Contains(calls[2], "pickup") {
				t.Errorf("the calls were %q", g.calls)
			}
		})
	})
}

func TestTheInboxBecomesCallbacksAndAnOfferComesOnce(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.answers = []string{applied, problem(409, "expired")}
		g.snapshot = []string{
			`{"type":"trip","orders":[{"id":"o1","pickup":{"lat":17.7}}]}`, `{"type":"weather"}`, `not JSON`,
			`{"type":"offer","id":"f1","orders":["o2","o3"],"expires_at":946684830000,"pay":40}`,
			`{"type":"rate","interval_ms":4000,"activity":"riding"}`, `{"type":"notice"}`,
		}
		r := g.rider(g.config(), t.TempDir())
		g.hears("true mqtt", "trip 1 17.7 <nil>", "offer f1 2 o3", "rate riding 4000", `notice {"type":"notice"}`)
		r.NetworkChanged()
		g.hears("false the network changed", "true mqtt", "trip 1 17.7 <nil>", "rate riding 4000", `notice {"type":"notice"}`)
		must(t, r.Decline("f1"))
		if err := r.Accept("f1"); fmt.Sprint(err) != "expired: why" || !slices.Equal(g.calls, []string{"/v1/offers/f1/decline ", "/v1/offers/f1/accept "}) {
			t.Errorf("got %v after %q", err, g.calls)
		}
	})
}

func TestRidersWhoShareAPhoneKeepTheirOwnOutboxes(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.down = true
		folder := t.TempDir()
		first := g.rider(g.config(), folder)
		must(t, first.Record(1, 17.72, 83.3, math.NaN(), math.Inf(1), -1))
		if first.Record(2, math.NaN(), 83.3, 8, -1, -1) == nil || first.Record(2, 17.72, 181, 8, -1, -1) == nil || first.Pickup("", 0) == nil {
			t.Error("nonsense was queued")
		}
		if _, err := NewRider(g.config(), "r1", folder, g, g); err == nil || !strings.Contains(err.Error(), "already open") {
			t.Errorf("opening the outbox twice got %v", err)
		}
		second, err := NewRider(g.config(), "R1", folder, g, g)
		must(t, err)
		defer second.Close()
		if first.Pending() != 1 || second.Pending() != 0 {
			t.Errorf("they have %d and %d pending", first.Pending(), second.Pending())
		}
	})
}

func TestARateFromBeforeAWaitingChangeOfShiftDoesNotUndoIt(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.down, g.answers = true, []string{problem(503, "unavailable"), problem(503, "unavailable")}
		g.snapshot = []string{`{"type":"rate","interval_ms":0,"activity":"off"}`, `{"type":"rate","interval_ms":12000,"activity":"idle"}`}
		r := g.rider(g.config(), t.TempDir())
		must(t, r.StartShift(1))
		g.do(func() { g.down, g.heard = false, nil })
		r.NetworkChanged()
		g.hears("true mqtt", "rate idle 12000")
		must(t, r.EndShift(2))
		r.NetworkChanged()
		g.hears("false the network changed", "true mqtt", "rate off 0")
	})
}

func TestARateThatWasHeldBackIsToldIfTheChangeOfShiftCameToNothing(t *testing.T) {
	for answer, want := range map[string][]string{
		problem(409, "stale"):              {"problem tap stale end_shift", "rate idle 12000"},
		`200 {"id":"r1","on_shift":true}`:  {"rate idle 12000"}, // a repeat, after the backend began another shift
		`200 {"id":"r1","on_shift":false}`: nil,
	} {
		inRig(t, func(t *testing.T, g *rig) {
			g.down, g.answers = true, []string{problem(503, "unavailable"), answer}
			g.snapshot = []string{`{"type":"rate","interval_ms":12000,"activity":"idle"}`}
			r := g.rider(g.config(), t.TempDir())
			must(t, r.EndShift(1))
			g.do(func() { g.down, g.heard = false, nil })
			r.NetworkChanged()
			g.hears("true mqtt")
			must(t, r.Flush(1000))
			g.hears(want...)
		})
	}
}

// A closingApp flushes and closes its rider from inside its first callback.
type closingApp struct {
	*rig
	rider chan *Rider
}

func (a closingApp) OnConnection(bool, string) {
	r := <-a.rider
	a.note("flushed", r.Flush(1000))
	r.Close()
}

func TestAListenerMayFlushAndCloseAndStillHearsOfARefusedTap(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.answers, g.snapshot = []string{problem(409, "not_allowed")}, []string{`{"type":"notice"}`}
		app := closingApp{g, make(chan *Rider)}
		r, err := NewRider(g.config(), "r1", t.TempDir(), g, app)
		must(t, err)
		must(t, r.Deliver("o1", 1))
		app.rider <- r
		g.hears("flushed <nil>", "problem tap not_allowed deliver o1")
	})
}

func TestABatchFitsTheServersSmallestLimit(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.down, g.largest = true, new(uint32(1024))
		r, err := NewRider(g.config(), strings.Repeat("𝓇", 128), t.TempDir(), g, g)
		must(t, err)
		defer r.Close()
		for i := range 400 {
			if i == 200 { // the first half is a backlog, and the second a burst
				g.do(func() { g.down, g.ackDelay = false, time.Millisecond })
				r.NetworkChanged()
				g.do(func() {})
			}
			side := float64(i%2*2 - 1)
			must(t, r.Record(int64(side*1e18), 90*side, 180*side, 1e9, 1e9, 1e9))
		}
		must(t, r.Flush(10_000))
	})
}
