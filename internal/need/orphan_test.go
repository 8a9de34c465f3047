package need_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"tiffin/internal/need"
)

func TestAKilledTestProcessLeavesNoServerOrFolder(t *testing.T) {
	if os.Getenv("TIFFIN_TEST_VICTIM") != "" {
		s := need.Postgres(t)
		fmt.Println(s.Addr, filepath.Dir(s.Dir))
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed
		return
	}
	need.Database(t) // if PostgreSQL is missing, this process must be the one to say so

	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "TIFFIN_TEST_VICTIM=1")
	_, err := victim.StdinPipe()
	must(t, err)
	output, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	var address, dir string
	if _, err := fmt.Fscanln(output, &address, &dir); err != nil || !answers(address) || !exists(dir) {
		t.Errorf("no server is at %q, in %q: %v", address, dir, err)
	}
	must(t, victim.Process.Kill())
	_ = victim.Wait() // it reports the kill

	for deadline := time.Now().Add(30 * time.Second); answers(address) || exists(dir); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the server answers: %v; its folder exists: %v", answers(address), exists(dir))
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
