package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tiffin/internal/need"
)

// replay returns what the command printed, with single spaces, and whether it succeeded.
func (n *node) replay(env, name, text string, flags ...string) (string, bool) {
	path := filepath.Join(n.t.TempDir(), name)
	must(n.t, os.WriteFile(path, []byte(text), 0o600))
	cmd := exec.CommandContext(n.t.Context(), binary, append([]string{"replay", path, "--http", n.http, "--data", n.t.TempDir()}, flags...)...)
	cmd.Env = []string{env, "GORACE=atexit_sleep_ms=0"}
	out, err := cmd.CombinedOutput()
	return strings.Join(strings.Fields(string(out)), " "), err == nil
}

const withSecret = "TIFFIN_SECRET=" + secret

// oldRide has 1,200 good fixes from 2019, and a stray, a repeat, a spike and a bad row.
func oldRide() string {
	text := []byte("Morning ride\nTime;Latitude;Longitude\n1500000000;17,7;83,3\n1564274315;17,72;83,3\n1564274320;19,0;83,3\nTotal;;\n")
	for i := range 1200 {
		text = fmt.Appendf(text, "%d;17,%d;83,3\n", 1564274315+4*i, 720000+100*i)
	}
	return string(text)
}

func TestReplayMovesAnOldRideToNowAndKeepsARecentOnesTimes(t *testing.T) {
	t.Parallel()
	n, began := serve(t), ago(0)
	out, ok := n.replay(withSecret, "Morning ride #2.csv", oldRide())
	for _, want := range []string{"skipped line 6", "times are moved", "live 1200 late 0 duplicate 1 suspect 1 1 too_fast", "refused 1 1 too_old", "unread 1"} {
		if !ok || !strings.Contains(out, want) {
			t.Fatalf("no %q in: %s", want, out)
		}
	}
	const id = "Morning-ride-2"
	history := n.history(id)
	if last := history[len(history)-1]; len(history) != 1201 || last.TS < began || last.TS > ago(0) || last.TS-history[0].TS != 1199*4000 || n.rider(id).OnShift {
		t.Errorf("history has %d fixes up to %+v, and the rider is %+v", len(history), last, n.rider(id))
	}

	// Tiffin's own exports come back as they were. A rider who was on shift stays so.
	for _, format := range []string{"gpx", "csv"} {
		n.call(service, "PUT", "/v1/riders/"+format+"/shift", object{"on": true})
		export := string(n.call(agent, "GET", "/v1/riders/"+id+"/history?format="+format, nil).body)
		out, ok := n.replay("TIFFIN_TOKEN="+token("rider", format), "export", export, "--rider", format, "--mqtt", n.mqtt)
		if !ok || !slices.Equal(n.history(format), history) || !n.rider(format).OnShift {
			t.Errorf("as %s: %s", format, out)
		}
	}

	start := time.Now()
	if out, ok := n.replay(withSecret, "paced.csv", oldRide(), "--speed", "4796"); !ok || time.Since(start) < time.Second || !strings.Contains(out, "live 1200") {
		t.Errorf("after %v: %s", time.Since(start), out)
	}
}

func TestAFileThatHasGrownCanBeReplayedAgain(t *testing.T) {
	onceIsEnough(t)
	t.Parallel()
	n, first := serve(t), ago(time.Hour)
	n.call(service, "PUT", "/v1/riders/log/shift", object{"on": true, "at": first}) // as a replay of its first part left it
	n.call(service, "PUT", "/v1/riders/log/shift", object{"on": false, "at": first + 1000})
	out, _ := n.replay(withSecret, "log.csv", fmt.Sprintf("ts,lat,lon\n%d,17.7,83.3\n%d,17.71,83.3", first, ago(time.Minute)))
	if !strings.Contains(out, "live 2") || n.rider("log").OnShift {
		t.Error(out)
	}
}

func TestReplaySaysWhyItCannot(t *testing.T) {
	onceIsEnough(t)
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	if out, ok := n.replay(withSecret, "r1.csv", oldRide()); ok || !strings.Contains(out, "r1 is on shift") || len(n.history("r1")) > 0 {
		t.Errorf("a file's name was enough to move a rider at work: %s", out)
	}
	for want, c := range map[string]struct {
		env, text string
		flags     []string
	}{
		"the server's secret is needed": {"A=", oldRide(), nil},
		"the token was refused":         {withSecret + "!", oldRide(), nil},
		"it is not rider ride's":        {"TIFFIN_TOKEN=" + token("rider", "r2"), oldRide(), nil},
		"cannot connect":                {withSecret, oldRide(), []string{"--http", need.Address(t)}},
		"leave out --times keep":        {withSecret, oldRide(), []string{"--times", "keep"}},
		"give it with --zone":           {withSecret, "time,lat,lon\n2027-01-01 10:00:00,17,83", []string{"--times", "keep"}},
		"--speed must":                  {withSecret, oldRide(), []string{"--speed=-1"}},
		"refused every fix":             {withSecret, "ts,lat,lon\n1564274315,0,0", nil},
	} {
		if out, ok := n.replay(c.env, "ride.csv", c.text, c.flags...); ok || !strings.Contains(out, want) {
			t.Errorf("no %q in: %s", want, out)
		}
	}
}
