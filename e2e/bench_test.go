package e2e

import (
	"fmt"
	"os"
	"testing"

	"tiffin/internal/need"
)

const benchRiders = 4

// startBench aims at a node. A flag given again overrides the one before.
func startBench(n *node, secret string, flags ...string) *background {
	n.t.Helper()
	args := []string{"bench", "--mqtt", n.mqtt, "--http", "http://" + n.http, "--riders", fmt.Sprint(benchRiders), "--rate", "40", "--duration", "1s"}
	return inBackground(n.t, []string{"TIFFIN_SECRET=" + secret}, append(args, flags...)...)
}

// checkCleanedUp also returns how many fixes the run left in history.
func checkCleanedUp(n *node, bench *background) (fixes int) {
	n.t.Helper()
	run := bench.printed(`(bench-\w+): `)
	for i := range benchRiders {
		r := n.rider(fmt.Sprint(run, "-rider-", i))
		o := decode[order](n.t, n.call(agent, "GET", fmt.Sprint("/v1/orders/", run, "-order-", i), nil).body)
		if r.OnShift || len(r.Orders) > 0 || o.State != "CANCELLED" {
			n.t.Errorf("it left %+v and %+v", r, o)
		}
		fixes += len(n.history(r.ID))
	}
	return fixes
}

func TestBenchMeasuresAServerAndCleansUp(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]func(*node) []string{
		"tcp":          func(n *node) []string { return []string{"--mqtt", "tcp://" + n.mqtt} },
		"ws":           func(n *node) []string { return []string{"--mqtt", "ws://" + n.http + "/mqtt"} },
		"both at QoS2": func(n *node) []string { return []string{"--watch-mqtt", "ws://" + n.http, "--qos", "2"} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := serve(t)
			bench := startBench(n, secret, flags(n)...)
			bench.exits(0)
			bench.printed(`sent 40 of 40 fixes`)
			bench.printed(`\ndelivered +([1-9]|[1-3]\d|40) +[\d.]+%( +[\d.]+ ms){5}\n`) // after a stall, the server skips stale positions
			bench.printed(`\nacknowledged +40 +100.00%( +[\d.]+ ms){5}\n`)
			if fixes := checkCleanedUp(n, bench); fixes != 40 {
				t.Errorf("history holds %d fixes", fixes)
			}
		})
	}
}

func TestAMoveCostsAMapAtMostTwentyBytes(t *testing.T) {
	t.Parallel()
	bench := startBench(serve(t), secret, "--riders", "100", "--rate", "50", "--duration", "12s", "--maps", "2")
	bench.exits(0)
	bench.printed(`Each of 2 maps was sent ([1-9]|1\d)\.\d bytes a fix`)
}

func TestBenchReportsAndCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	n := serve(t)
	bench := startBench(n, secret, "--duration", "5m", "--qos", "0")
	bench.printed(`delivered [1-9]`)
	if r := n.rider(bench.printed(`(bench-\w+): `) + "-rider-0"); !r.OnShift || r.Free {
		t.Errorf("under load, a rider is %+v", r)
	}
	must(t, bench.cmd.Process.Signal(os.Interrupt))
	bench.exits(0)
	bench.printed(`\ndelivered +[1-9]`)
	checkCleanedUp(n, bench)
}

func TestBenchSaysWhenTheServerDiesUnderIt(t *testing.T) {
	t.Parallel()
	n := serve(t)
	bench := startBench(n, secret, "--duration", "5m")
	bench.printed(`delivered [1-9]`)
	n.kill()
	bench.exits(1)
	bench.printed(`8 of 8 connections ended early`)
	bench.printed(`may be left open`)
}

func TestBenchSaysWhyItCannotRun(t *testing.T) {
	t.Parallel()
	n, other, dead := serve(t), serve(t), need.Address(t)
	for _, c := range []struct {
		secret, says string
		flags        []string
	}{
		{"another " + secret, `(?s)the server rejects the token.*signed with TIFFIN_SECRET`, nil},
		{"", `the server's secret is needed`, nil},
		{secret, `cannot connect to tcp://` + dead, []string{"--mqtt", dead}},
		{secret, `cannot connect to ws://` + dead, []string{"--watch-mqtt", "ws://" + dead}},
		{secret, `cannot reach the API.*` + dead, []string{"--http", dead}},
		{secret, `subscribing to .* same deployment`, []string{"--watch-mqtt", other.mqtt}},
		{secret, `(?s)off_shift.*no position reached a watcher`, []string{"--mqtt", other.mqtt, "--watch-mqtt", n.mqtt}},
	} {
		bench := startBench(n, c.secret, c.flags...)
		bench.exits(1)
		bench.printed(c.says)
	}
}
