//go:build !race

// The race detector has nothing to watch here: the tests run in Node, against another process.

package web_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tiffin/internal/need"
)

func TestInABrowser(t *testing.T) {
	node := need.Program(t, "node")
	need.Program(t, "chromium")
	if _, err := os.Stat("node_modules"); err != nil {
		need.Missing(t, "web/node_modules is missing: run npm ci in web")
	}
	dependOnTheSource(t)
	binary := filepath.Join(t.TempDir(), "tiffin")
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/tiffin").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	files, _ := filepath.Glob("test/*.test.mjs") // the pattern is sound
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".test.mjs"), func(t *testing.T) {
			cmd := exec.Command(node, "--test", "--test-reporter=spec", file)
			cmd.Env = append(os.Environ(), "TIFFIN_BINARY="+binary)
			out, err := cmd.CombinedOutput()
			t.Logf("\n%s", out)
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// dependOnTheSource lists every folder of the repository. Go reuses a result until something that the test process itself
// opened has changed, and can't see what Node and the compiler read.
func dependOnTheSource(t *testing.T) {
	err := filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
