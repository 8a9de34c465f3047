package tiffin

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAttemptsBackOffAtRandomUntilTheNetworkChanges(t *testing.T) {
	seconds := map[time.Duration]bool{}
	for range 3 {
		inRig(t, func(t *testing.T, g *rig) {
			g.down = true
			r := g.rider(g.config(), t.TempDir())
			time.Sleep(time.Hour)
			g.do(func() {
				for i := 1; i < len(g.dials); i++ {
					if wait := g.dials[i] - g.dials[i-1]; wait >= min(time.Second<<min(i-1, 9), 15*time.Second) {
						t.Errorf("wait %d was %v", i, wait)
					}
				}
				if len(g.dials) > 600 {
					t.Errorf("there were %d attempts in an hour", len(g.dials))
				}
				seconds[g.dials[1]], g.down = true, false
			})
			g.hears("false mqtt: unreachable\n" + `websocket: failed to WebSocket dial: failed to send handshake request: Get "http://server/mqtt": unreachable`)
			r.NetworkChanged()
			g.hears("true mqtt")
			r.NetworkChanged()
			g.hears("false the network changed", "true mqtt")
		})
	}
	if len(seconds) < 2 {
		t.Errorf("every phone tried again at %v", seconds)
	}
}

func TestABlockedPortCostsASecond(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.portBlocked = true
		r := g.rider(g.config(), t.TempDir())
		must(t, r.Record(1, 17.72, 83.3, 8, -1, -1))
		must(t, r.Flush(1001))
		g.hears("true websocket")
		g.do(func() { g.portBlocked = false })
		r.NetworkChanged()
		g.hears("false the network changed", "true mqtt")
	})
}

func TestADeadLinkIsNoticedWhetherOrNotThereIsAnythingToSend(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		r := g.rider(g.config(), t.TempDir())
		time.Sleep(time.Hour + time.Second)
		g.hears("true mqtt")
		g.do(func() { g.silent = true })
		must(t, r.Record(1, 17.72, 83.3, 8, -1, -1))
		time.Sleep(10 * time.Second)
		g.hears("false the link is dead: no answer in 10s")
		g.do(func() { g.silent = false })
		must(t, r.Flush(1000))
		g.hears("true mqtt")

		g.do(func() { g.silent = true })
		time.Sleep(30 * time.Second)
		g.hears("false the link is dead: no answer to a ping")
	})
}

func TestATokenThatOnlyTheAPIRefusesStartsNoStorm(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		g.answers, g.callDelay = slices.Repeat([]string{problem(401, "unauthorized")}, 1000), 50*time.Millisecond
		r := g.rider(g.config(), t.TempDir())
		must(t, r.Pickup("o1", 1))
		for range 300 {
			must(t, r.Record(1, 17.72, 83.3, 8, -1, -1))
			time.Sleep(2 * time.Second)
		}
		g.do(func() {
			if len(g.dials) > 150 { // about 80, at 7.5 s apart
				t.Errorf("it connected %d times in ten minutes", len(g.dials))
			}
		})
	})
}

// A stuckApp never gives a token.
type stuckApp struct {
	*rig
	release chan struct{}
}

func (a stuckApp) Token() (string, error) {
	a.note("asked")
	<-a.release
	return "", nil
}

func TestAnAppThatGivesNoTokenIsAskedOnceAndHoldsNothingUp(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		app := stuckApp{g, make(chan struct{})}
		defer close(app.release)
		r, err := NewRider(g.config(), "r1", t.TempDir(), app, g)
		must(t, err)
		g.hears("asked")
		r.NetworkChanged()
		g.hears("false the network changed")
		must(t, r.Record(1, 17.72, 83.3, 8, -1, -1))
		if r.Close(); r.Record(2, 17.72, 83.3, 8, -1, -1) == nil || r.Flush(1000) == nil || r.Accept("f1") == nil {
			t.Error("a closed rider took a call")
		}
	})
}

func TestAMistakeInTheSetupIsNamed(t *testing.T) {
	g := new(rig)
	for want, config := range map[string]*Config{
		"Config": nil, "URL must": {URL: "track.example.com"}, "PEM": {URL: "https://server", CA: "ca.pem"},
		"MQTT address": {URL: "https://server", MQTT: "ws://server"},
	} {
		if _, err := NewCustomer(config, g, g); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v got %v", config, err)
		}
	}
	if _, err := NewRider(g.config(), "a/b", t.TempDir(), g, g); err == nil || !strings.Contains(err.Error(), "rider's id") {
		t.Errorf("a bad id got %v", err)
	}
}
