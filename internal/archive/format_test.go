package archive

import (
	"cmp"
	"encoding/csv"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tiffin/internal/need"
	"tiffin/internal/wire"
)

func TestDuckDBReadsTheFolder(t *testing.T) {
	r := newRig(t, sqlite(t), t.TempDir())
	r.append("b", entryAt(noon+1), entryAt(noon+1))
	r.append("a", wire.Entry{
		Fix:     wire.Fix{TS: noon - 7*hourMillis, Place: wire.Place{Lat: -33.12345678, Lon: -180}, Acc: 250.5, Bearing: wire.Unknown},
		Verdict: wire.Suspect, Reason: wire.TooCoarse,
	})
	r.round()
	files := "'" + r.dir + "/**/*.parquet'"
	all := "FROM read_parquet(" + files + ", hive_partitioning=true)"
	out, err := need.Tool(t, "duckdb", "-csv", "-noheader", "-nullvalue", "NULL", "-c", `SET TimeZone = 'UTC';
		`+all+` ORDER BY ts;
		SELECT typeof(ts), typeof(lat), typeof(acc) `+all+` WHERE date = '2027-01-03' AND hour = '05';
		SELECT DISTINCT decode(key), decode(value) FROM parquet_kv_metadata(`+files+`)`).CombinedOutput()
	const want = `a,2027-01-03 05:00:00+00,-33.1234568,-180.0000000,250.5,0.0,NULL,suspect,too_coarse,2027-01-03,05
b,2027-01-03 12:00:00.001+00,17.7254000,83.3000000,8.0,NULL,90.0,live,NULL,2027-01-03,12
TIMESTAMP WITH TIME ZONE,"DECIMAL(10,7)",FLOAT
tiffin.format,1
`
	if got := strings.ReplaceAll(string(out), "\r", ""); err != nil || got != want {
		t.Errorf("DuckDB printed\n%s%v, want\n%s", got, err, want)
	}
}

// The columns name the last verdict and reason, and must follow when wire gets another.
func TestEveryVerdictAndReasonComesBack(t *testing.T) {
	exists := func(name func() string) bool {
		defer func() { _ = recover() }()
		return name() != ""
	}
	var entries []wire.Entry
	for v := wire.Live; exists(v.String); v++ {
		for reason := wire.TooFast; exists(reason.String); reason++ {
			entries = append(entries, wire.Entry{Fix: entryAt(noon + int64(len(entries))).Fix, Verdict: v, Reason: reason})
		}
	}
	r := newRig(t, sqlite(t), t.TempDir())
	r.append("a", entries...)
	r.round()
	r.wantHistory("a", entries...)
}

func readTrace(t testing.TB, path string) (entries []wire.Entry) {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	must(t, err)
	for _, row := range rows[1:] {
		var n [7]float64 // ts, write_ts, lat, lon, accuracy, speed, bearing
		for i := range n {
			n[i], err = strconv.ParseFloat(row[i], 64)
			must(t, err)
		}
		entries = append(entries, wire.Entry{Verdict: wire.Live, Fix: wire.Fix{
			TS: int64(math.Round(n[0] * 1000)), Place: wire.Place{Lat: n[2], Lon: n[3]}, Acc: float32(n[4]), Speed: float32(n[5]), Bearing: float32(n[6]),
		}})
	}
	return entries
}

func TestRealTracesComeBackFromAtMost20BytesAFix(t *testing.T) {
	r, traces := newRig(t, sqlite(t), t.TempDir()), map[string][]wire.Entry{}
	for _, path := range need.Dataset(t, "gps/*.csv") {
		rider := strings.TrimSuffix(filepath.Base(path), ".csv")
		traces[rider] = readTrace(t, path)
		r.append(rider, traces[rider]...)
	}
	r.round()
	var fixes, bytes int64
	for rider, entries := range traces {
		first := map[int64]wire.Entry{}
		for _, e := range slices.Backward(entries) {
			first[e.Fix.TS] = e
		}
		r.wantHistory(rider, slices.SortedFunc(maps.Values(first), func(a, b wire.Entry) int { return cmp.Compare(a.Fix.TS, b.Fix.TS) })...)
		fixes += int64(len(first))
	}
	for _, size := range r.onDisk() {
		bytes += size
	}
	t.Logf("%d fixes in %d files: %.1f bytes a fix", fixes, len(r.names()), float64(bytes)/float64(fixes))
	if bytes > 20*fixes {
		t.Error("that is over 20")
	}
}
