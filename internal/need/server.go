package need

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Server is a real server on a loopback port. It dies with the test process, however that ends.
type Server struct {
	Addr string // host:port
	URL  string // empty for Kafka
	Dir  string // its data; the log is Dir + ".log"

	kind     string
	settings []string
	spare    []string // ports that it needs besides Addr's

	keeper *exec.Cmd // scripts/servers keep; nil while the server is down
	leash  io.Closer // the keeper kills the server when this closes
	output io.Reader // ends when all the server's processes have
}

const startTimeout = 2 * time.Minute

func newServer(t testing.TB, kind string, sparePorts int, settings []string) *Server {
	t.Helper()
	s := &Server{Addr: Address(t), Dir: folder(t), kind: kind, settings: settings}
	for range sparePorts {
		s.spare = append(s.spare, port(Address(t)))
	}
	return s
}

// own starts a server that ends with the test.
func own(t testing.TB, kind string, sparePorts int, settings []string) *Server {
	t.Helper()
	s := newServer(t, kind, sparePorts, settings)
	t.Cleanup(func() {
		s.Kill(t)
		os.RemoveAll(s.Dir)
	})
	s.Start(t)
	return s
}

// Start starts the server again, on the same folder and port, and returns when it answers.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	if s.keeper != nil {
		t.Fatalf("%s is running already", s.kind)
	}
	var complaint bytes.Buffer
	keeper := script(t, append([]string{"keep", s.kind, s.Dir, port(s.Addr)}, s.settings...)...)
	keeper.Env = append(os.Environ(), "SPARE_PORTS="+strings.Join(s.spare, " "))
	keeper.Stderr = &complaint
	keeper.ExtraFiles = []*os.File{scratch.inUse}
	leash, err := keeper.StdinPipe()
	must(t, err)
	output, err := keeper.StdoutPipe()
	must(t, err)
	must(t, keeper.Start())
	s.keeper, s.leash, s.output = keeper, leash, output

	timeout := time.AfterFunc(startTimeout, func() { leash.Close() })
	defer timeout.Stop()
	if bufio.NewScanner(output).Scan() {
		return
	}
	s.Kill(t)
	if keeper.ProcessState.ExitCode() == notInstalled {
		Missing(t, "%s", &complaint)
	}
	log, _ := os.ReadFile(s.Dir + ".log")
	t.Fatalf("%s did not start: %s\n%s", s.kind, &complaint, log)
}

// Kill ends all the server's processes with SIGKILL, and returns when they are gone. A server that is down stays so.
func (s *Server) Kill(t testing.TB) {
	t.Helper()
	if s.keeper == nil {
		return
	}
	s.leash.Close()
	_, err := io.Copy(io.Discard, s.output)
	must(t, err)
	_ = s.keeper.Wait() // its status matters only to Start
	s.keeper = nil
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
