package e2e

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	tiffin "tiffin/mobile-sdk-go"
)

// With this variable, the test binary is a rider's app that can be killed. It obeys lines on its input, answers each
// once the SDK has it, and tells its error output what the SDK says.
func init() {
	setup := strings.SplitN(os.Getenv("TIFFIN_TEST_PHONE"), " ", 3)
	if len(setup) != 3 {
		return
	}
	a := &app{token: func() string { return token("rider", "r1") }, echo: os.Stderr}
	r, err := tiffin.NewRider(&tiffin.Config{URL: setup[0], MQTT: setup[1]}, "r1", setup[2], a, a)
	for in := bufio.NewReader(os.Stdin); err == nil; fmt.Println(err) {
		var (
			verb, order string
			at          int64
			lat         float64
		)
		switch _, err = fmt.Fscanln(in, &verb, &order, &at, &lat); verb {
		case "fix":
			err = r.Record(at, lat, 83.30, 8, 5, 0)
		case "start":
			err = r.StartShift(at)
		case "end":
			err = r.EndShift(at)
		case "pickup":
			err = r.Pickup(order, at)
		case "deliver":
			err = r.Deliver(order, at)
		case "flush":
			err = r.Flush(2 * patience.Milliseconds())
		case "network":
			r.NetworkChanged()
		}
	}
	os.Exit(1)
}

// A ride is one rider's hour, at a fix a second, and what the server must hold at the end of it.
type ride struct {
	*app
	n          *node
	mqtt, http *air
	folder     string

	process *exec.Cmd
	in      io.Writer
	out     *bufio.Scanner

	began   int64
	fixes   []fix
	taps    map[string][]string
	slowest time.Duration
}

func (r *ride) launch() {
	r.process = exec.Command(os.Args[0])
	r.process.Env = []string{fmt.Sprintf("TIFFIN_TEST_PHONE=http://%s %s %s", r.http.address, r.mqtt.address, r.folder)}
	in, _ := r.process.StdinPipe()
	out, _ := r.process.StdoutPipe()
	said, _ := r.process.StderrPipe()
	must(r.t, r.process.Start())
	r.in, r.out = in, bufio.NewScanner(out)
	go func() {
		for lines := bufio.NewScanner(said); lines.Scan(); {
			r.note(lines.Text())
		}
	}()
}

func (r *ride) kill() {
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}

func (r *ride) now() int64 { return r.began + int64(len(r.fixes))*1000 }

func (r *ride) do(verb, order string, lat float64) {
	r.t.Helper()
	if fmt.Fprintln(r.in, verb, order, r.now(), lat); !r.out.Scan() || r.out.Text() != "<nil>" {
		r.t.Fatalf("%s got %q", verb, r.out.Text())
	}
}

func (r *ride) goOn(seconds int) {
	for range seconds {
		f := fix{TS: r.now(), Lat: float64(17_600_000+45*len(r.fixes)) / 1e6, Lon: 83.30, Acc: 8}
		r.do("fix", "-", f.Lat)
		r.fixes = append(r.fixes, f)
	}
}

func (r *ride) tap(event, order string) {
	r.do(event, order, 0)
	r.taps[order] = append(r.taps[order], fmt.Sprint(event, r.now()))
}

func (r *ride) timeline(order string) (taps []string) {
	type event struct {
		Type, Role string
		At         int64
	}
	for _, e := range decode[struct{ Events []event }](r.t, r.n.call(agent, "GET", "/v1/orders/"+order+"/events", nil).body).Events {
		if e.Role == "rider" {
			taps = append(taps, fmt.Sprint(e.Type, e.At))
		}
	}
	return taps
}

func (r *ride) airs(change func(*air, int), state int) {
	change(r.mqtt, state)
	change(r.http, state)
}

// recovers waits for the next connection, times the position from there, and waits for the backlog.
func (r *ride) recovers(from string) {
	r.t.Helper()
	way := r.hears("online true ")
	connected := time.Now()
	r.n.awaitPosition("r1", r.fixes[len(r.fixes)-1])
	took := time.Since(connected)
	r.slowest = max(r.slowest, took)
	r.t.Logf("%-44s by %-9s the position was current %v later", from, way, took.Round(time.Millisecond))
	r.do("flush", "-", 0)
	r.forget()
}

func TestAnHoursRideOnABadNetworkLosesNothingThoughServerAndAppAreKilled(t *testing.T) {
	t.Parallel()
	n := serve(t)
	r := &ride{
		app: newApp(t, "rider", "r1"), n: n, mqtt: newAir(t, n.mqtt), http: newAir(t, n.http), folder: t.TempDir(),
		began: ago(time.Hour), taps: map[string][]string{},
	}
	for _, order := range []string{"o1", "o2", "o3"} {
		n.importOrder(order, "c1", "r1")
	}
	customer := newApp(t, "customer", "c1")
	customer.asCustomer(n.sdk(), "o3")
	r.airs((*air).cut, airDown)
	r.launch()
	defer func() { r.kill() }()

	r.do("start", "-", 0)
	r.goOn(300)
	r.airs((*air).set, airClear)
	r.recovers("a shift begun offline")

	r.airs((*air).cut, airDown)
	r.goOn(300)
	r.tap("pickup", "o1")
	r.do("deliver", "o3", 0) // too soon
	r.goOn(300)
	r.tap("deliver", "o1")
	r.airs((*air).set, airSlow)
	r.do("network", "-", 0)
	r.recovers("ten minutes cut off, then a slow link")
	gap := len(r.fixes) - 600

	r.airs((*air).set, airDeaf)
	r.tap("pickup", "o2")
	r.goOn(300)
	eventually(t, "the server has the tap whose answer is lost", func() bool { return len(r.timeline("o2")) == 1 })
	r.kill()
	r.airs((*air).cut, airClear)
	r.launch()
	r.recovers("answers lost, and the app killed")

	r.mqtt.lost.Store(0)
	r.airs((*air).set, airStalled)
	r.goOn(300)
	eventually(t, "a fix is lost in the air", func() bool { return r.mqtt.lost.Load() > 0 })
	r.airs((*air).set, airClear)
	r.recovers("a stall that the SDK had to notice")

	r.goOn(150)
	n.kill()
	r.tap("deliver", "o2")
	r.goOn(150)
	n.start()
	r.recovers("the server killed")

	r.http.cut(airDown)
	r.mqtt.cut(airStalled)
	r.goOn(300)
	r.http.set(airClear)
	r.recovers("the MQTT port blocked")

	r.airs((*air).set, airClear)
	for random := rand.New(rand.NewPCG(5, 5)); len(r.fixes) < 3000; r.do("network", "-", 0) {
		r.goOn(1 + random.IntN(40))
		r.airs((*air).cut, []int{airClear, airClear, airDeaf, airDown}[random.IntN(4)])
	}
	r.airs((*air).cut, airClear)
	r.tap("pickup", "o3")
	r.goOn(100)
	r.kill()
	n.kill()
	r.launch()
	r.goOn(3600 - len(r.fixes))
	r.forget()
	n.start()
	r.recovers("a flapping link, then both killed")
	last := r.fixes[len(r.fixes)-1]
	customer.hears(fmt.Sprint("position o3 {", last.TS))
	r.tap("deliver", "o3")
	r.do("end", "-", 0)
	r.do("flush", "-", 0)
	customer.hears("order o3 DELIVERED")
	t.Logf("at worst the position was current %v after connecting", r.slowest.Round(time.Millisecond))

	history := n.history("r1")
	if !slices.EqualFunc(history, r.fixes, func(h, f fix) bool { return h.is(f) && h.Reason == "" }) {
		t.Fatalf("%d fixes were recorded, and history has %d, or others", len(r.fixes), len(history))
	}
	if history[gap+300].Verdict != "late" || history[gap+599].Verdict != "live" {
		t.Errorf("the backlog went before the live position: it is %s", history[gap+300].Verdict)
	}
	for order, want := range r.taps {
		if got := r.timeline(order); !slices.Equal(got, want) {
			t.Errorf("%s has the taps %v, not %v", order, got, want)
		}
	}
	// A tap that was applied twice would have been refused the second time.
	if problems := r.all("problem tap"); !slices.Equal(problems, []string{"problem tap not_allowed deliver o3"}) || n.rider("r1").OnShift {
		t.Errorf("the app heard %q, and the rider is %+v", problems, n.rider("r1"))
	}
	if seen := customer.all("position"); !slices.IsSorted(seen) || len(slices.Compact(seen)) != len(seen) {
		t.Errorf("the customer went backwards in %q", seen)
	}
}
