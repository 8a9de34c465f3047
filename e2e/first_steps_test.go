package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tiffin/internal/need"
)

func TestTheFirstStepsWorkAsTheyAreWritten(t *testing.T) {
	onceIsEnough(t)
	t.Parallel()
	for _, program := range []string{"bash", "curl", "jq"} {
		need.Program(t, program)
	}
	guide, err := os.ReadFile("../docs/first-steps.md")
	must(t, err)
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(guide, -1) {
		script.Write(block[1])
	}
	n := serve(t, "--payments", "sandbox")
	env := []string{"API=http://" + n.http, "TIFFIN_SECRET=" + secret, "no_proxy=*", "PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
	out := runIn(t, t.TempDir(), env, "bash", "-ec", script.String())
	for _, want := range []string{`"verdict":"live"`, `"state":"DELIVERED"`, "17.721,83.301", ":19200"} { // 24000, less 20%
		if !strings.Contains(out, want) {
			t.Errorf("%s is missing from\n%s", want, out)
		}
	}
}
