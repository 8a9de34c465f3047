package e2e

import (
	"context"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"tiffin/internal/need"
)

// runJava runs a program in testdata/java, which must print each of the lines.
func runJava(t *testing.T, program string, args []string, lines ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 4*patience) // it is compiled first
	defer cancel()
	cmd := exec.CommandContext(ctx, need.Program(t, "bash"), append([]string{"../scripts/java-clients", "run", "testdata/java/" + program}, args...)...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() == 69 {
		need.Missing(t, "%s", out)
	}
	for _, line := range lines {
		if err != nil || !strings.Contains(string(out), line) {
			t.Fatalf("wanted %s, and got %v:\n%s", line, err, out)
		}
	}
}

const idleRate = `{"type":"rate","interval_ms":12000,"activity":"idle"}`

func TestHiveMQsJavaClientWorksAsARider(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	host, port, _ := net.SplitHostPort(n.mqtt)
	args, fixes := []string{host, port, token("rider", "r1")}, []fix{at(time.Minute, 17.72), at(time.Second, 17.7201), at(0, 17.7202)}
	for _, f := range fixes {
		args = append(args, string(encode(f)))
	}
	runJava(t, "HiveRider.java", args, "connack time", `{"type":"trip"`, idleRate, `verdicts {"live":1}`, `verdicts {"duplicate":1}`)
	if h := n.history("r1"); len(h) != 3 || !h[2].is(fixes[2]) {
		t.Errorf("history holds %+v", h)
	}
}

func TestPahosJavaClientWorksAsOwnTracksAndAsARider(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	last := time.Now().Unix()
	args := []string{"tcp://" + n.mqtt, n.enroll("r1").Credential, token("rider", "r1"), strconv.FormatInt(last, 10)}
	runJava(t, "PahoRider.java", args, "suback [128, 128, 128]", `{"type":"trip"`, idleRate)
	if h := n.history("r1"); len(h) != 501 || h[500].TS != last*1000 {
		t.Errorf("history holds %d fixes", len(h))
	}
}
