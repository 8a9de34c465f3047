package e2e

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"tiffin/internal/need"
)

// serveOnSmallDisk starts a node on a disk of its own. fill takes all the room that is left, and free gives it back.
func serveOnSmallDisk(t *testing.T) (n *node, fill, free func()) {
	const size = 8 << 20
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"); err != nil {
		need.Missing(t, "cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	n = newNode(t)
	n.data = dir
	n.start()
	ballast := filepath.Join(dir, "ballast")
	fill = func() {
		if err := os.WriteFile(ballast, make([]byte, size), 0o600); !errors.Is(err, unix.ENOSPC) {
			t.Fatalf("the disk did not fill: %v", err)
		}
	}
	return n, fill, func() { must(t, os.Remove(ballast)) }
}

// An outage is a rider with an order, whose server's store fails.
type outage struct {
	*node
	phone, customer *client
	fixes           []fix // one from before; then one over MQTT and one over HTTP that could not be stored
}

var outagePickup = object{"id": "1", "type": "pickup"}

// beginOutage checks that, once the store fails, nothing is acknowledged and the customer still sees the rider move.
func beginOutage(n *node, fail func()) outage {
	n.startShift("r1")
	n.importOrder("o1", "c1", "r1")
	o := outage{
		n, n.connect(token("rider", "r1")), n.watch(token("customer", "c1"), "orders/o1"),
		[]fix{at(10*time.Second, 17.72), at(5*time.Second, 17.7201), at(0, 17.7202)},
	}
	o.phone.publish("riders/r1/fix", o.fixes[0])
	fail()

	o.phone.send(o.phone.message("riders/r1/fix", 1, o.fixes[1]))
	o.customer.until(func(u update) bool { return u.is(o.fixes[1]) })
	n.tryEvent(service, "o1", outagePickup).refusal(n.t, http.StatusServiceUnavailable, "unavailable")
	n.try(service, "PUT", "/v1/orders/o2", orderBody("c1", "")).refusal(n.t, http.StatusServiceUnavailable, "unavailable")
	n.try(service, "POST", "/v1/riders/r1/fixes", o.fixes[1:]).refusal(n.t, http.StatusServiceUnavailable, "unavailable")
	if u := o.customer.next(); !u.is(o.fixes[2]) {
		n.t.Fatalf("the customer was sent %+v", u)
	}
	eventually(n.t, "the server is not ready", func() bool { return n.try("", "GET", "/readyz", nil).status == http.StatusServiceUnavailable })
	o.phone.rest() // fails on a PUBACK
	if history := n.history("r1"); len(history) != 1 {
		n.t.Fatalf("history is %+v", history)
	}
	return o
}

// end sends everything again, and checks that it is there once.
func (o outage) end() {
	o.awaitReady()
	o.post("r1", o.fixes[1:])
	if history := o.history("r1"); !slices.EqualFunc(history, o.fixes, fix.is) {
		o.t.Errorf("history is %+v", history)
	}
	if moved := o.move(service, "o1", outagePickup); moved.Version != 2 {
		o.t.Errorf("the order is %+v", moved)
	}
	if a := o.try(service, "PUT", "/v1/orders/o2", orderBody("c1", "")); a.status != http.StatusCreated {
		o.t.Errorf("the import got %d %s", a.status, a.body)
	}
	o.checkIntegrity()
}

func TestAStoreThatIsDownAcknowledgesNothingUntilItIsBack(t *testing.T) {
	t.Parallel()
	n := serve(t)
	var before unix.Rlimit
	must(t, unix.Prlimit(n.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &before))
	o := beginOutage(n, func() {
		must(t, unix.Prlimit(n.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: before.Max}, nil))
	})
	must(t, unix.Prlimit(n.cmd.Process.Pid, unix.RLIMIT_FSIZE, &before, nil))
	o.phone.await(pPuback)
	o.end()
}

func TestAFullDiskStopsAcknowledgementsUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	n, fill, free := serveOnSmallDisk(t)
	o := beginOutage(n, fill)
	free()
	o.phone.await(pPuback)
	o.end()
}

func TestAServerThatCrashesOnAFullDiskStartsAgain(t *testing.T) {
	t.Parallel()
	n, fill, free := serveOnSmallDisk(t)
	o := beginOutage(n, fill)
	n.kill()
	n.launch()
	eventually(t, "the server is up", func() bool { return n.try("", "GET", "/healthz", nil).status == http.StatusOK })
	n.awaitPosition("r1", o.fixes[0])
	free()
	o.end()
}

func TestAStartOnAFullDiskNamesTheCause(t *testing.T) {
	t.Parallel()
	n, fill, _ := serveOnSmallDisk(t)
	n.stop()
	fill()
	n.launch()
	eventually(t, "it says why it can't start", func() bool { return strings.Contains(n.log.String(), "no space left on device") })
	<-n.exited
	runs(t, 1, "no space left on device", "backup", filepath.Join(t.TempDir(), "backup.zip"), "--data", n.data)
	nobody := need.Address(t)
	runs(t, 1, "no space left on device", "move", "--data", n.data, "--postgres", "postgres://"+nobody, "--redis", "redis://"+nobody, "--kafka", nobody)
}
