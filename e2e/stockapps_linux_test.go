package e2e

import (
	"net/http"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAStockAppKeepsAFixThatCannotBeStored(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]appCall{"OwnTracks": ownTracks(ownTracksFix), "Traccar Client": traccar10(here + "&timestamp=SECONDS")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := serve(t)
			n.startShift("r1")
			credential, ts := n.enroll("r1").Credential, ago(0)
			var before unix.Rlimit
			must(t, unix.Prlimit(n.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &before))
			must(t, unix.Prlimit(n.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: before.Max}, nil))
			n.fromApp(c, credential, ts).refusal(t, http.StatusServiceUnavailable, "unavailable")
			must(t, unix.Prlimit(n.cmd.Process.Pid, unix.RLIMIT_FSIZE, &before, nil))
			n.awaitReady()
			if n.delivers(c, credential, ts); len(n.history("r1")) != 1 {
				t.Errorf("history holds %+v", n.history("r1"))
			}
		})
	}
}
