package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"tiffin/internal/journal"
	"tiffin/internal/wire"
)

func TestAPositionIsKeptForEightDays(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	n := serve(t)
	n.startShift("old")
	n.startShift("recent")
	n.stop()
	file, last := filepath.Join(n.data, "journal.db"), map[string]fix{"old": at(8*day+time.Hour, 17.72), "recent": at(8*day-time.Hour, 17.72)}
	j, err := journal.OpenSQLite(t.Context(), file)
	must(t, err)
	for rider, f := range last {
		durable := make(chan struct{})
		entry := wire.Entry{Fix: wire.Fix{TS: f.TS, Place: wire.Place{Lat: f.Lat, Lon: f.Lon}}, Verdict: wire.Live}
		must(t, j.Append(rider, []wire.Entry{entry}, func() { close(durable) }))
		<-durable
	}
	must(t, j.Trim(t.Context(), journal.Shard{}, 2))
	must(t, j.Close())

	n.start()
	eventually(t, "the old one has left the disk", func() bool { return rowsIn(t, file)["positions"] == 1 })
	for rider, kept := range map[string]bool{"old": false, "recent": true} {
		if position := n.values("/v1/riders/" + rider)[0].(object)["position"]; (position != nil) != kept {
			t.Errorf("%s is at %v", rider, position)
		}
	}
}
