package journal

import (
	"crypto/rand"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"tiffin/internal/need"
	"tiffin/internal/wire"
)

type closer interface {
	Journal
	Close() error
}

// eachJournal gives a test the way to open one journal, again and again, on each back end.
func eachJournal(t *testing.T, test func(t *testing.T, open func() closer)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "journal.db")
		test(t, func() closer { return got(OpenSQLite(t.Context(), path))(t) })
	})
	t.Run("kafka", func(t *testing.T) {
		config := sharedKafka(t)
		test(t, func() closer { return got(OpenKafka(t.Context(), config))(t) })
	})
}

func sharedKafka(t *testing.T) KafkaConfig {
	return KafkaConfig{Seeds: []string{need.SharedKafka(t)}, Prefix: rand.Text() + "-", Partitions: 3}
}

func got[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return v
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func entries(from, n int) (all []wire.Entry) {
	for i := from; i < from+n; i++ {
		e := wire.Entry{
			Fix:     wire.Fix{TS: 1_798_900_000_000 + int64(i), Place: wire.Place{Lat: 1 / float64(i+3), Lon: -83.3}, Acc: 8.1, Speed: wire.Unknown},
			Verdict: wire.Live,
		}
		if i%5 == 4 {
			e.Result = wire.Result{Verdict: wire.Suspect, Reason: wire.TooCoarse}
		}
		all = append(all, e)
	}
	return all
}

// write returns once the entries are durable.
func write(t testing.TB, j Journal, rider string, entries []wire.Entry) {
	t.Helper()
	durable := make(chan struct{})
	must(t, j.Append(rider, entries, func() { close(durable) }))
	select {
	case <-durable:
	case <-time.After(2 * time.Minute):
		t.Fatal("they never became durable")
	}
}

func shardOf(j Journal, rider string) Shard { return j.Shards()[ShardOf(rider, len(j.Shards()))] }

func tail(t testing.TB, j Journal, rider string, from int64) (all []wire.Entry) {
	t.Helper()
	must(t, j.Tail(t.Context(), shardOf(j, rider), from, rider, func(e wire.Entry) { all = append(all, e) }))
	return all
}

func end(t testing.TB, j Journal, rider string) int64 {
	t.Helper()
	return got(j.Read(t.Context(), shardOf(j, rider), 0, math.MaxInt, func(string, wire.Entry) {}))(t)
}

func TestWhatIsDurableReadsBackExactlyAndInOrder(t *testing.T) {
	eachJournal(t, func(t *testing.T, open func() closer) {
		j := open()
		defer j.Close()
		riders := []string{"r1", "r2", "r3", `"రైడర్"\{😀}`, "r5", "r6"}
		var writers sync.WaitGroup
		for _, rider := range riders {
			writers.Go(func() {
				for i := range 10 {
					write(t, j, rider, entries(i*1500, 1500))
				}
			})
		}
		writers.Wait()
		read, reads := map[string][]wire.Entry{}, 0
		for _, shard := range j.Shards() {
			for from, next := int64(-1), int64(0); next > from; reads++ {
				from, next = next, got(j.Read(t.Context(), shard, next, 1000, func(rider string, e wire.Entry) {
					if read[rider] = append(read[rider], e); ShardOf(rider, shard.Of) != shard.Index {
						t.Fatalf("%s is in shard %d", rider, shard.Index)
					}
				}))(t)
			}
		}
		if reads <= 2*len(j.Shards()) {
			t.Errorf("%d reads took it all, whatever their limit", reads)
		}
		for _, rider := range riders {
			if want := entries(0, 15000); !slices.Equal(read[rider], want) || !slices.Equal(tail(t, j, rider, 0), want) {
				t.Errorf("%s reads back as %d other entries", rider, len(read[rider]))
			}
		}
	})
}

func TestCloseWritesWhatNobodyWaitedFor(t *testing.T) {
	eachJournal(t, func(t *testing.T, open func() closer) {
		j := open()
		must(t, j.Append("r1", entries(0, 3), nil))
		shards := j.Shards()
		must(t, j.Close())
		if j.Append("r1", entries(3, 1), nil) == nil {
			t.Error("a closed journal took more")
		}
		j = open()
		defer j.Close()
		if all := tail(t, j, "r1", 0); !slices.Equal(all, entries(0, 3)) || !slices.Equal(j.Shards(), shards) {
			t.Fatalf("it opened again as %v, with %v", j.Shards(), all)
		}
	})
}

func TestOffsetsOnlyRiseThroughTrimsAndRestarts(t *testing.T) {
	eachJournal(t, func(t *testing.T, open func() closer) {
		j := open()
		write(t, j, "r1", entries(0, 10))
		middle := end(t, j, "r1")
		write(t, j, "r1", entries(10, 10))
		if all := tail(t, j, "r1", middle); !slices.Equal(all, entries(10, 10)) {
			t.Fatalf("from the middle it reads %v", all)
		}
		must(t, j.Trim(t.Context(), shardOf(j, "r1"), middle))
		if all := tail(t, j, "r1", 0); !slices.Equal(all, entries(10, 10)) {
			t.Fatalf("after a trim it reads %v", all)
		}
		last := end(t, j, "r1")
		must(t, j.Trim(t.Context(), shardOf(j, "r1"), last))
		must(t, j.Close())
		j = open()
		defer j.Close()
		write(t, j, "r1", entries(20, 1))
		if all := tail(t, j, "r1", last); !slices.Equal(all, entries(20, 1)) {
			t.Fatalf("after it was emptied and opened again it reads %v", all)
		}
	})
}

// The values are those of Kafka's own murmur2 tests, made positive and divided.
func TestShardsAreKafkasDefaultPartitions(t *testing.T) {
	for key, hash := range map[string]int32{"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536, "abc": 479470107} {
		if shard, want := ShardOf(key, 1000), int(hash&math.MaxInt32)%1000; shard != want {
			t.Errorf("%s is in shard %d, not %d", key, shard, want)
		}
	}
}

func FuzzStoredFormatsAreReadSafely(f *testing.F) {
	f.Add(appendRun(nil, "r1", entries(3, 2)))
	f.Add(appendRecord(nil, "r1", &entries(4, 1)[0]))
	f.Fuzz(func(t *testing.T, stored []byte) {
		var again []byte
		err := eachRun(stored, func(rider []byte, r run) { again = appendRun(again, string(rider), slices.Collect(r.entries)) })
		if err == nil && len(again) != len(stored) {
			t.Fatalf("a batch of %d bytes was read as one of %d", len(stored), len(again))
		}
		if e, ok, _ := decodeRecord(stored); ok {
			if same, _, _ := decodeRecord(appendRecord(nil, "r1", &e)); same != e {
				t.Fatalf("%v is written back as %v", e, same)
			}
		}
	})
}
