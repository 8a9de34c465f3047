package journal

import (
	"path/filepath"
	"testing"

	"tiffin/internal/live"
)

func TestPositionsOutliveTheirBatchesButNotAnErasure(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	j := got(OpenSQLite(t.Context(), path))(t)
	fixes := entries(0, 5) // the last is suspect
	write(t, j, "archived", fixes)
	write(t, j, "archived and erased", fixes)
	must(t, j.Trim(t.Context(), j.Shards()[0], end(t, j, "archived")))
	write(t, j, "recent", fixes)
	write(t, j, "recent and erased", fixes)
	must(t, j.Forget(t.Context(), "archived and erased", fixes[3].Fix.TS))
	must(t, j.Forget(t.Context(), "recent and erased", fixes[3].Fix.TS))
	must(t, j.Close())

	j = got(OpenSQLite(t.Context(), path))(t)
	defer j.Close()
	var index live.Memory
	must(t, j.Restore(t.Context(), &index))
	for _, rider := range []string{"archived", "recent"} {
		if position := got(index.Position(t.Context(), rider))(t); position == nil || *position != fixes[3].Fix {
			t.Errorf("%s is at %v", rider, position)
		}
		if position := got(index.Position(t.Context(), rider+" and erased"))(t); position != nil {
			t.Errorf("%s and erased is at %v", rider, position)
		}
	}
}
