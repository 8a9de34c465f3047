package e2e

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tiffin/internal/need"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

// A background is a run of the binary, in a folder of its own that is also where its temporary files go.
type background struct {
	t      *testing.T
	dir    string
	output logBuffer
	cmd    *exec.Cmd
	exited chan struct{}
}

func inBackground(t *testing.T, env []string, args ...string) *background {
	t.Helper()
	b := &background{t: t, dir: t.TempDir(), cmd: exec.Command(binary, args...), exited: make(chan struct{})}
	b.cmd.Dir, b.cmd.Stdout, b.cmd.Stderr = b.dir, &b.output, &b.output
	b.cmd.Env = append([]string{"TMPDIR=" + b.dir, "GORACE=atexit_sleep_ms=0"}, env...)
	must(t, b.cmd.Start())
	go func() { _ = b.cmd.Wait(); close(b.exited) }()
	t.Cleanup(func() {
		_ = b.cmd.Process.Kill()
		if <-b.exited; t.Failed() {
			t.Logf("the output of %v:\n%s", args, b.output.String())
		}
	})
	return b
}

// printed waits for the output to match a pattern, and returns the pattern's last group, or else the whole match.
func (b *background) printed(pattern string) string {
	b.t.Helper()
	var match []string
	eventually(b.t, "it prints "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(b.output.String())
		return match != nil
	})
	return match[len(match)-1]
}

// exits waits for the run to end with this code, and to have left no file behind.
func (b *background) exits(code int) {
	b.t.Helper()
	select {
	case <-b.exited:
	case <-time.After(2 * patience):
		b.t.Fatal("it did not exit")
	}
	if got := b.cmd.ProcessState.ExitCode(); got != code {
		b.t.Fatalf("it exited with %d, not %d", got, code)
	}
	if left, err := os.ReadDir(b.dir); len(left) > 0 || err != nil {
		b.t.Fatalf("it left %v behind (%v)", left, err)
	}
}

func startDemo(t *testing.T, env []string, flags ...string) *background {
	t.Helper()
	return inBackground(t, env, append([]string{"demo", "--riders", "6", "--mqtt", need.Address(t), "--http", need.Address(t)}, flags...)...)
}

func TestTheDemosMosquittoLineShowsAnOrderOnItsWay(t *testing.T) {
	t.Parallel()
	program := need.Program(t, "mosquitto_sub")
	args := strings.Fields(startDemo(t, nil).printed(`mosquitto_sub (.*)\n`))
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	sub := exec.CommandContext(ctx, program, args...)
	out, err := sub.StdoutPipe()
	must(t, err)
	must(t, sub.Start())
	defer func() { cancel(); _ = sub.Wait() }()

	lines := bufio.NewScanner(out)
	next := func() update {
		if !lines.Scan() {
			t.Fatal("mosquitto_sub printed no more")
		}
		return decode[update](t, lines.Bytes())
	}
	if u := next(); u.Type != "state" || u.Rider == "" {
		t.Fatalf("it began with %+v", u)
	}
	for places := map[[2]float64]bool{}; len(places) < 2; {
		if u := next(); u.Type == "position" {
			places[[2]float64{u.Lat, u.Lon}] = true
		}
	}
}

func TestTheDemosLinksOpenAndItsSummaryCountsRealTraffic(t *testing.T) {
	t.Parallel()
	demo := startDemo(t, nil)
	demo.printed(`6 riders  [1-9]\d* fixes/s  [1-9] orders in flight  \d+ delivered  phone to customer p50 [\d.]+ ms, p99 [\d.]+ ms\n`)
	n := &node{t: t, http: demo.printed(`http://(\S+)/openapi.json\n`)}
	staff := demo.printed(`  Live map  \S+/map#token=(\S+)\n`)
	for _, link := range []struct{ path, token, holds string }{
		{"/openapi.json", "", `"/v1/orders/\{id\}"`},
		{"/metrics", staff, `verdict="live"\} [1-9]`},
		{"/v1/riders/rider-1/diagnosis", staff, `"connected": ?true`},
	} {
		if body := n.call(link.token, "GET", link.path, nil).body; !regexp.MustCompile(link.holds).Match(body) {
			t.Errorf("%s does not hold %s: %.300s", link.path, link.holds, body)
		}
	}
}

// signedIn is the demo's server, and the token in its link to the live map.
func (b *background) signedIn() (*node, string) {
	b.t.Helper()
	return &node{t: b.t, http: b.printed(`  Live map  http://(\S+)/map#`)}, b.printed(`  Live map  \S+/map#token=(\S+)\n`)
}

func TestTheDemoOpensWithWorkForSupportAndRidersOnItsStreets(t *testing.T) {
	t.Parallel()
	t.Run("town", func(t *testing.T) { t.Parallel(); checkOpening(t, false) })
	t.Run("extract", func(t *testing.T) {
		t.Parallel()
		checkOpening(t, true, "--osm", realExtract(t, "chandigarh"))
	})
}

func checkOpening(t *testing.T, credited bool, flags ...string) {
	n, agent := startDemo(t, nil, flags...).signedIn()
	if ground := n.ground(); ground.Tiles == "" || ground.OSM != credited {
		t.Errorf("the ground is %+v", ground)
	}
	eventually(t, "each of support's lists has an order", func() bool {
		lists := decode[struct{ Unassigned, Late, Silent struct{ Total int } }](t, n.call(agent, "GET", "/v1/attention", nil).body)
		return min(lists.Unassigned.Total, lists.Late.Total, lists.Silent.Total) > 0
	})

	now := time.Now().UnixMilli()
	history := n.call(agent, "GET", fmt.Sprintf("/v1/riders/rider-1/history?from=%d&to=%d", now-3600_000, now), nil).body
	door := decode[wire.Order](t, n.call(agent, "GET", "/v1/orders/order-2", nil).body).Dropoff
	places, offRoad := map[wire.Place]bool{}, 0
	for i, line := range slices.Collect(bytes.Lines(history)) {
		if i%5 > 0 {
			continue
		}
		at := decode[wire.Place](t, line)
		places[wire.Place{Lat: math.Round(at.Lat * 1000), Lon: math.Round(at.Lon * 1000)}] = true
		if metresFromARoad(n, agent, at, door) > 6 {
			offRoad++
		}
	}
	if len(places) < 5 || offRoad > 12 { // of about 35; a few are meant to be wild, and some doors are up private lanes
		t.Errorf("the rider has been in %d places, and %d times off the road", len(places), offRoad)
	}
}

// metresFromARoad is the first step of a route, which leads to the nearest road.
func metresFromARoad(n *node, token string, at, to wire.Place) float64 {
	route := decode[roads.Directions](n.t, n.call(token, "GET", fmt.Sprintf("/v1/route?from=%f,%f&to=%f,%f", at.Lat, at.Lon, to.Lat, to.Lon), nil).body)
	if !route.OnRoads {
		return math.Inf(1)
	}
	road := route.Geometry.Coordinates[1]
	return at.MetresTo(wire.Place{Lon: road[0], Lat: road[1]})
}

func TestTheDemosNextOrderGetsALinkAndARiderWhoAcceptedAnOffer(t *testing.T) {
	t.Parallel()
	demo := startDemo(t, nil, "--riders", "1")
	n, agent := demo.signedIn()
	n.move(demo.printed(`orders/order-1 .* -P (\S+)\n`), "order-1", object{"id": "e1", "type": "cancel"})
	next := demo.printed(`(?s)mosquitto_sub .* mosquitto_sub .* orders/(\S+) `)
	var o wire.Order
	eventually(t, next+" has a rider", func() bool {
		o = decode[wire.Order](t, n.call(agent, "GET", "/v1/orders/"+next, nil).body)
		return o.Rider != ""
	})
	if offers := n.call(agent, "GET", "/v1/orders/"+next+"/dispatch", nil).body; !bytes.Contains(offers, []byte(`"accepted"`)) {
		t.Errorf("its offers are %s", offers)
	}
	demo.printed(`  Tracking  ` + regexp.QuoteMeta(o.TrackURL) + `\n`)
}

func TestTheDemoExitsCleanly(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			demo := startDemo(t, nil)
			demo.printed(`mosquitto_sub`)
			if stores, _ := filepath.Glob(filepath.Join(demo.dir, "*", "journal.db")); len(stores) != 1 {
				t.Fatalf("its temporary stores are %v", stores)
			}
			must(t, demo.cmd.Process.Signal(signal))
			demo.exits(0)
			if strings.Contains(demo.output.String(), "level=") {
				t.Error("it logged among its output")
			}
		})
	}
	t.Run("--for", func(t *testing.T) {
		t.Parallel()
		startDemo(t, nil, "--for", "1s").exits(0)
	})
}

func TestTheDemoIgnoresARealDeploymentsEnvironment(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	demo := startDemo(t, []string{"TIFFIN_DATA=" + data, "TIFFIN_SECRET=" + secret, "TIFFIN_TLS_CERT=missing.pem", "TIFFIN_MAX_CONNECTIONS=1"})
	demo.printed(`mosquitto_sub`)
	n := &node{t: t, http: demo.printed(`http://(\S+)/openapi.json\n`)}
	if a := n.try(service, "GET", "/v1/orders/order-1", nil); a.status != http.StatusUnauthorized {
		t.Errorf("the deployment's token got %d", a.status)
	}
	if files, _ := os.ReadDir(data); len(files) > 0 {
		t.Errorf("the deployment's folder holds %v", files)
	}
}
