package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// notInstalled is the exit status with which scripts/servers says so.
const notInstalled = 69

// Read at the start, as a test may change folder.
var packageDir, _ = os.Getwd()

// Tool returns a command that runs a client: kafka-console-consumer, duckdb, redis-cli or psql.
func Tool(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	if probe := script(t, "has", name); probe.Run() != nil && probe.ProcessState.ExitCode() == notInstalled {
		Missing(t, "%s is not installed: run scripts/servers install", name)
	}
	return script(t, append([]string{"tool", name}, args...)...)
}

// ask runs a client to its end and returns what it printed.
func ask(t testing.TB, name string, args ...string) string {
	t.Helper()
	out, err := Tool(t, name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func script(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "scripts", "servers")
		if _, err := os.Stat(path); err == nil {
			return exec.Command(shell(t), append([]string{path}, args...)...)
		}
	}
	t.Fatalf("no scripts/servers above %s", packageDir)
	return nil
}

func shell(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		Missing(t, "scripts/servers needs Linux")
	}
	return Program(t, "bash")
}
