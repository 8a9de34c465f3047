package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tiffin/internal/need"
	tiffin "tiffin/mobile-sdk-go"
)

// command times a run of the binary. In its arguments, KEY is the sample's key.
func command(t *testing.T, name string, samples int, args ...string) trial {
	return trial{"tiffin " + name, samples, func(key string) func() {
		cmd := exec.Command(binary, strings.Split(strings.ReplaceAll(strings.Join(args, "\n"), "KEY", key), "\n")...)
		cmd.Env = []string{withSecret}
		return func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v %s", name, err, out)
			}
		}
	}}
}

// commandTrials leave the server running.
func (f *firm) commandTrials() []trial {
	t, dir := f.t, f.t.TempDir()
	trace, backup := []byte("time,lat,lon\n"), filepath.Join(dir, "backup.zip")
	for _, fix := range rideTo("r1", 3600*f.size) {
		trace = fmt.Appendf(trace, "%d,%f,%f\n", fix["ts"], fix["lat"], fix["lon"])
	}
	must(t, os.WriteFile(filepath.Join(dir, "ride.csv"), trace, 0o600))
	stores := []string{"--data", f.data}
	if f.stores != nil {
		stores = []string{"--postgres", f.stores.postgres}
	}
	trials := []trial{
		command(t, "enroll", 5, "enroll", "--id", "KEY", "--http", f.http),
		command(t, "replay, 3,600 or 36,000 fixes", 3, "replay", filepath.Join(dir, "ride.csv"), "--rider", "KEY", "--http", f.http),
		command(t, "reconcile, 7 days", 3, slices.Concat([]string{"reconcile"}, sandbox, stores)...),
		{"tiffin serve, until ready", 1, func(string) func() { f.stop(); return f.start }},
	}
	if f.stores != nil {
		return trials
	}
	restored := filepath.Join(dir, "restored")
	return append(trials,
		command(t, "backup", 1, "backup", backup, "--data", f.data),
		command(t, "restore", 1, "restore", backup, "--data", restored),
		command(t, "move", 1, append([]string{"move", "--data", restored}, newCluster(t).flags()...)...),
	)
}

// loneTrials are the commands that need no server of their own.
func loneTrials(t *testing.T, size int) []trial {
	day := t.TempDir()
	files := map[string]string{
		"instance_parameters": "meters_per_minute|pickup service minutes|dropoff service minutes\n320|4|4\n",
		"restaurants":         "restaurant|x|y\n", "couriers": "courier|x|y|on_time|off_time\n", "orders": "order|x|y|placement_time|restaurant|ready_time\n",
	}
	for i := range 250 * size {
		if i%10 == 0 {
			files["restaurants"] += fmt.Sprintf("r%d|%d|%d\n", i/10, i*7919%6000, i*6151%6000)
			files["couriers"] += fmt.Sprintf("c%d|%d|%d|0|720\n", i/10, i*4391%6000, i*3571%6000)
		}
		files["orders"] += fmt.Sprintf("o%d|%d|%d|%d|r%d|%d\n", i, i*2741%6000, i*1223%6000, i*397%600, i/10, i*397%600+15)
	}
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(day, name+".txt"), []byte(strings.ReplaceAll(text, "|", "\t")), 0o600))
	}
	n := serve(t)
	times := func(n int) string { return fmt.Sprint(n * size) }
	return []trial{
		command(t, "token", 5, "token", "--role", "rider", "--id", "KEY"),
		command(t, "mdrp, 250 or 2,500 orders", 1, "mdrp", day, "--out", t.TempDir()),
		command(t, "rush, 6 or 60 customers an hour", 1, "rush", "--out", "", "--hourly", times(6), "--riders", times(4), "--restaurants", times(3)),
		command(t, "bench, 100 or 1,000 riders for 1 s", 1, "bench", "--riders", times(100), "--duration", "1s", "--http", n.http, "--mqtt", n.mqtt),
		command(t, "demo, 80 or 800 riders for 1 s", 1, "demo", "--riders", times(80), "--for", "1s", "--mqtt", need.Address(t), "--http", need.Address(t)),
	}
}

func (f *firm) sdkTrials() []trial {
	t, backlog := f.t, 3600*f.size
	record := func(r *tiffin.Rider, ride []object) {
		for _, fix := range ride {
			must(t, r.Record(fix["ts"].(int64), fix["lat"].(float64), fix["lon"].(float64), 8, -1, -1))
		}
	}
	// offline leaves a backlog in a folder, as a phone with no network does.
	offline := func(key string) (*tiffin.Rider, string) {
		f.startShift(key)
		folder := t.TempDir()
		r := newApp(t, "rider", key).asRider(&tiffin.Config{URL: "http://" + need.Address(t)}, key, folder)
		record(r, rideTo(key, backlog))
		return r, folder
	}
	reopened := func(then func(*tiffin.Rider)) func(string) func() {
		return func(key string) func() {
			r, folder := offline(key)
			r.Close()
			return func() { r := newApp(t, "rider", key).asRider(f.sdk(), key, folder); then(r); r.Close() }
		}
	}
	online := func(do func(r *tiffin.Rider, subject string) error, subject func(key string) string) func(string) func() {
		return func(key string) func() {
			phone, about := newApp(t, "rider", key), subject(key)
			r := phone.asRider(f.sdk(), key, t.TempDir())
			phone.hears("online true")
			return func() { must(t, do(r, about)); flush(t, r) }
		}
	}
	onShift := func(key string) string { f.startShift(key); return "" }
	carrying := func(events ...string) func(string) string {
		return func(key string) string { return f.sell(key, "k1", key, events...) }
	}
	return []trial{
		{"SDK Record, on a backlog", 3, func(key string) func() {
			r, _ := offline(key)
			return func() { must(t, r.Record(0, 30.73, 76.77, 8, -1, -1)) }
		}},
		{"SDK NewRider and Close, on a backlog", 3, reopened(func(*tiffin.Rider) {})},
		{"SDK NewRider and Flush, of a backlog", 3, reopened(func(r *tiffin.Rider) { flush(t, r) })},
		{"SDK Record and Flush", 5, online(func(r *tiffin.Rider, _ string) error { return r.Record(0, 30.73, 76.77, 8, -1, -1) }, onShift)},
		{"SDK StartShift and Flush", 5, online(func(r *tiffin.Rider, _ string) error { return r.StartShift(0) }, strings.Clone)},
		{"SDK EndShift and Flush", 5, online(func(r *tiffin.Rider, _ string) error { return r.EndShift(0) }, onShift)},
		{"SDK Pickup and Flush", 5, online(func(r *tiffin.Rider, order string) error { return r.Pickup(order, 0) }, carrying("accept"))},
		{"SDK Deliver and Flush", 5, online(func(r *tiffin.Rider, order string) error { return r.Deliver(order, 0) }, carrying("accept", "pickup"))},
		{"SDK Accept", 5, online((*tiffin.Rider).Accept, f.offered)},
		{"SDK Decline", 5, online((*tiffin.Rider).Decline, f.offered)},
		{"SDK NewCustomer and Watch, until OnOrder", 5, func(string) func() {
			customer := newApp(t, "customer", "c0")
			told := make(signal, 1)
			customer.echo = told
			return func() { customer.asCustomer(f.sdk(), "o1"); <-told }
		}},
	}
}

// A signal is sent when an app hears of an order.
type signal chan struct{}

func (s signal) Write(line []byte) (int, error) {
	if strings.HasPrefix(string(line), "order") && len(s) == 0 {
		s <- struct{}{}
	}
	return len(line), nil
}
