package e2e

import (
	"archive/zip"
	"bytes"
	"database/sql"
	endian "encoding/binary"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver

	"tiffin/internal/need"
)

// runs takes a command to its end, which must be this exit code, with output that matches the pattern.
func runs(t *testing.T, code int, pattern string, args ...string) {
	t.Helper()
	run := inBackground(t, nil, args...)
	run.exits(code)
	run.printed(pattern)
}

func (n *node) awaitArchive() {
	n.t.Helper()
	eventually(n.t, "fixes are archived", func() bool { return n.gauge("tiffin_archive_fixes_total") > 0 })
}

func TestABackupOfABusyServerHoldsAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	n := newNode(t, "--archive-every", "20ms") // so that files come and go while it is made
	must(t, os.WriteFile(filepath.Join(n.data, "secret"), []byte(secret), 0o600))
	n.start()
	n.startShift("r1")
	o, first := n.importOrder("o1", "c1", "r1"), at(3*time.Hour, 17.72)
	var (
		acknowledged atomic.Int64
		done         atomic.Bool
		sender       sync.WaitGroup
	)
	sender.Go(func() {
		for f := first; !done.Load() && n.try(service, "POST", "/v1/riders/r1/fixes", f).status == 200; f.TS += 1000 {
			acknowledged.Add(1)
		}
	})
	defer done.Store(true)
	n.awaitArchive()
	eventually(t, "50 fixes are in", func() bool { return acknowledged.Load() >= 50 })
	before, file := int(acknowledged.Load()), filepath.Join(t.TempDir(), "backup.zip")
	runs(t, 0, "Wrote", "backup", file, "--data", n.data)
	done.Store(true)
	sender.Wait()
	runs(t, 1, "replaces nothing", "backup", file, "--data", n.data)
	runs(t, 1, "check --data", "backup", file+"2", "--data", t.TempDir())
	runs(t, 1, "another tiffin is using", "restore", file, "--data", n.data)
	n.kill()
	runs(t, 1, "replaces nothing", "restore", file, "--data", n.data)

	elsewhere := t.TempDir()
	restored := newNode(t, "--archive-every", "20ms", "--archive", elsewhere)
	restored.env = []string{"TIFFIN_SECRET="}
	whole, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file+".newer", bytes.Replace(whole, []byte("backup, format 1"), []byte("backup, format 2"), 1), 0o600))
	runs(t, 1, "format 2.*run a newer one", "restore", file+".newer", "--data", restored.data)
	runs(t, 1, "checksum|corrupt", "restore", damaged(t, file), "--data", restored.data)
	runs(t, 1, "did not finish", "serve", "--data", restored.data)
	runs(t, 1, "give --archive an empty one", "restore", file, "--data", restored.data, "--archive", filepath.Join(n.data, "archive"))
	runs(t, 0, "Restored", "restore", file, "--data", restored.data, "--archive", elsewhere)
	restored.start()
	history := restored.history("r1")
	if len(history) < before || history[before-1].TS != first.TS+int64(before-1)*1000 {
		t.Fatalf("%d fixes were acknowledged before it, and it holds %d", before, len(history))
	}
	restored.call(o.key(), "GET", "/v1/orders/o1/route", nil)
	restored.post("r1", at(0, 17.72))
	if after := restored.history("r1"); len(after) != len(history)+1 {
		t.Errorf("a new fix took history from %d fixes to %d", len(history), len(after))
	}
	runs(t, 1, "--archive must be", "backup", file+"2", "--data", restored.data)
	restored.checkIntegrity()
}

func TestABackupRefusesADatabaseThatTheServerHasLeft(t *testing.T) {
	t.Parallel()
	n, file := serve(t), filepath.Join(t.TempDir(), "backup.zip")
	n.stop()
	n.flags = []string{"--postgres", need.Database(t)}
	n.start()
	runs(t, 1, "both embedded", "backup", file, "--data", n.data)
	n.stop()
	n.flags = nil
	n.start()
	runs(t, 0, "Wrote", "backup", file, "--data", n.data)
}

// damaged is a copy of a backup with one bit of its archive changed.
func damaged(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	must(t, err)
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	at, err := z.File[slices.IndexFunc(z.File, func(f *zip.File) bool { return filepath.Ext(f.Name) == "" })].DataOffset()
	must(t, err)
	data[at] ^= 1
	must(t, os.WriteFile(file+".damaged", data, 0o600))
	return file + ".damaged"
}

// tables counts the rows of each table that a query names.
func tables(t *testing.T, driver, source, query string) map[string]int {
	db, err := sql.Open(driver, source)
	must(t, err)
	defer db.Close()
	names, err := db.Query(query)
	must(t, err)
	defer names.Close()
	counts := map[string]int{}
	for names.Next() {
		var name string
		var rows int
		must(t, names.Scan(&name))
		must(t, db.QueryRow(`SELECT count(*) FROM `+name).Scan(&rows))
		counts[name] = rows
	}
	must(t, names.Err())
	return counts
}

func rowsIn(t *testing.T, file string) map[string]int {
	return tables(t, "sqlite", file, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'sqlite_sequence'`)
}

// move is the command that moves a data folder to the cluster.
func (c cluster) move(data string) []string {
	return []string{"move", "--data", data, "--postgres", c.postgres, "--redis", c.redis.URL, "--kafka", c.kafka, "--kafka-prefix", c.prefix, "--kafka-partitions", "2"}
}

func TestAMoveToAClusterLosesNothing(t *testing.T) {
	t.Parallel()
	n, c := serve(t, "--payments", "sandbox", "--archive-every", "50ms"), newCluster(t)
	past := n.liveALittle()
	n.stop()
	n.flags = []string{"--payments", "sandbox", "--archive-every", "1h"}
	n.start()
	n.startShift("late")
	last := at(0, 17.72)
	n.post("late", last)
	successor := c.node("--payments", "sandbox")
	move := c.move(n.data)
	runs(t, 1, "stop the server first", move...)
	n.kill()
	want := rowsIn(t, filepath.Join(n.data, "orders.db"))
	want["archive_blobs"] = want["archive_files"] + 1    // and the marker
	obstacle := filepath.Join(n.data, "orders.db.moved") // it fails the step that follows PostgreSQL's commit
	must(t, os.Mkdir(obstacle, 0o700))
	runs(t, 1, "run this again", move...)
	must(t, os.Remove(obstacle))
	used := newNode(t) // an embedded server that went on would have more than PostgreSQL
	must(t, os.CopyFS(used.data, os.DirFS(n.data)))
	used.start()
	used.startShift("later")
	used.kill()
	runs(t, 1, "give it an empty one", c.move(used.data)...)
	for range 2 {
		runs(t, 0, "Everything has moved", move...)
	}
	if got := tables(t, "pgx", c.postgres, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`); !maps.Equal(got, want) {
		t.Errorf("PostgreSQL has %v, not %v", got, want)
	}
	runs(t, 1, "has moved to a cluster", "serve", "--data", n.data)

	successor.start()
	past.check(successor)
	successor.awaitPosition("late", last)
	if history := successor.history("late"); len(history) != 1 {
		t.Errorf("the journal's tail became %v", history)
	}
	successor.buy("c2", "k1")
}

func TestErasedFixesLeaveTheDisk(t *testing.T) {
	t.Parallel()
	n, gone := serve(t, "--archive-every", "50ms"), at(time.Minute, 17.7212345)
	n.startShift("r1")
	var backlog []fix // over several pages
	for i := range 2000 {
		backlog = append(backlog, fix{TS: gone.TS - int64(i)*1000, Lat: gone.Lat, Lon: gone.Lon})
	}
	n.post("r1", backlog)
	n.awaitArchive()
	onDisk := func() (found bool) {
		must(t, fs.WalkDir(os.DirFS(n.data), ".", func(name string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(filepath.Join(n.data, name)) // it may be a folder, or gone
			found = found || bytes.Contains(data, endian.LittleEndian.AppendUint64(nil, math.Float64bits(gone.Lat)))
			return nil
		}))
		return found
	}
	if !onDisk() {
		t.Fatal("the latitude is not stored as this test expects")
	}
	n.call(service, "DELETE", "/v1/riders/r1/history", nil)
	eventually(t, "no file holds the latitude", func() bool { return !onDisk() })
}
