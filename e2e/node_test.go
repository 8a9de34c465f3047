package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tiffin/internal/need"
)

const (
	secret   = "a secret for tests, of at least 32 bytes"
	patience = 30 * time.Second // how long anything that must happen may take, on a machine that is very busy
)

var (
	binary     string
	buildFlags []string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tiffin-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "tiffin")
	if out, err := exec.Command("go", append(append([]string{"build", "-o", binary}, buildFlags...), "../cmd/tiffin")...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	// These tests mostly wait, and one of them for minutes. A -parallel on the command line is parsed later, and wins.
	if err := flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+1)); err != nil {
		panic(err)
	}
	m.Run()
}

// A node is one `tiffin serve`. It keeps its folder and addresses when it is started again.
type node struct {
	t                *testing.T
	data, mqtt, http string
	flags, env       []string
	under            []string // a command that runs the binary, if any
	log              logBuffer
	cmd              *exec.Cmd
	exited           chan struct{}
}

// A line's timestamp can look like a latitude: 04:17:17.720.
var timestamps = regexp.MustCompile(`(?m)^time=\S+`)

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(b)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// newNode makes a node without starting it. When the test ends it is killed, and its log is checked.
func newNode(t *testing.T, flags ...string) *node {
	n := &node{t: t, data: t.TempDir(), mqtt: need.Address(t), http: need.Address(t), flags: flags}
	t.Cleanup(func() {
		n.kill()
		log := n.log.String()
		for _, never := range []string{"DATA RACE", "panic", "eyJ", secret, "17.72", "83.30"} { // eyJ starts every token
			if strings.Contains(timestamps.ReplaceAllString(log, ""), never) {
				t.Errorf("the server's log holds %q", never)
			}
		}
		if t.Failed() {
			t.Logf("the log of %s:\n%s", n.http, log[max(0, len(log)-8000):])
		}
	})
	return n
}

// serve starts a node on embedded stores.
func serve(t *testing.T, flags ...string) *node {
	t.Helper()
	n := newNode(t, flags...)
	n.start()
	return n
}

func (n *node) start() {
	n.t.Helper()
	n.launch()
	n.awaitReady()
}

func (n *node) launch() {
	n.t.Helper()
	args := slices.Concat(n.under, []string{binary, "serve", "--data", n.data, "--mqtt", n.mqtt, "--http", n.http}, n.flags)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append([]string{"TIFFIN_SECRET=" + secret, "GORACE=atexit_sleep_ms=0"}, n.env...)
	cmd.Stdout, cmd.Stderr = &n.log, &n.log
	must(n.t, cmd.Start())
	exited := make(chan struct{})
	n.cmd, n.exited = cmd, exited
	go func() { _ = cmd.Wait(); close(exited) }()
}

func (n *node) awaitReady() {
	n.t.Helper()
	eventually(n.t, "the server is ready", func() bool {
		select {
		case <-n.exited:
			n.t.Fatal("the server exited")
		default:
		}
		return n.try("", "GET", "/readyz", nil).status == http.StatusOK
	})
}

// kill is kill -9.
func (n *node) kill() {
	if n.cmd != nil {
		_ = n.cmd.Process.Kill()
		<-n.exited
	}
}

// stop sends SIGTERM, and returns the exit code.
func (n *node) stop() int {
	n.t.Helper()
	must(n.t, n.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-n.exited:
	case <-time.After(patience):
		n.t.Fatal("the server did not stop")
	}
	return n.cmd.ProcessState.ExitCode()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// gauge is the value of one series in /metrics, or -1 if there is none.
func (n *node) gauge(series string) float64 {
	n.t.Helper()
	value := -1.0
	if _, rest, ok := strings.Cut(string(n.call(service, "GET", "/metrics", nil).body), "\n"+series+" "); ok {
		_, err := fmt.Sscan(rest, &value)
		must(n.t, err)
	}
	return value
}
