package need

import (
	"os"
	"os/exec"
	"sync"
	"testing"
)

// scratch is the folder of all this process's servers. A janitor removes it once nobody holds inUse open: neither this
// process nor any server, each of which inherits it.
var scratch struct {
	sync.Mutex
	dir   string
	inUse *os.File
}

// With -m the janitor has its own process group, and so outlives a signal to the test's.
const janitor = `set -m; (read -r; rm -rf "$0") &`

// folder returns a new folder for a server. Unlike t.TempDir it can outlive a test, and PostgreSQL's user can reach it.
func folder(t testing.TB) string {
	t.Helper()
	scratch.Lock()
	defer scratch.Unlock()
	if scratch.dir == "" {
		bash := shell(t)
		dir, err := os.MkdirTemp("", "tiffin-servers-")
		must(t, err)
		must(t, os.Chmod(dir, 0o711))
		watched, inUse, err := os.Pipe()
		must(t, err)
		defer watched.Close()
		cmd := exec.Command(bash, "-c", janitor, dir)
		cmd.Stdin = watched
		must(t, cmd.Run())
		scratch.dir, scratch.inUse = dir, inUse
	}
	dir, err := os.MkdirTemp(scratch.dir, "")
	must(t, err)
	return dir
}
