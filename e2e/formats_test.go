package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"

	"tiffin/internal/journal"
	"tiffin/internal/live"
)

// Each folder here is what one version stored. scripts/new-fixture adds one, and none is ever changed once released.
const fixtures = "testdata/formats"

// A fixture is that folder's fixture.json. Beside it are a backup, an extract and its cached roads.
type fixture struct {
	Embedded past

	Redis   map[string][]byte // one rider's record, and the deployment's stamp
	Kafka   map[string][]json.RawMessage
	Last    fix
	History []any
}

// sampled has a word by which to find the record that is kept of each of these topics.
var sampled = map[string]string{"order-events": "o1", "tiffin-changes": "o1", "tiffin-deployment": "deployment"}

func TestEveryStoredFormatStillOpens(t *testing.T) {
	t.Parallel()
	if name := os.Getenv("TIFFIN_NEW_FIXTURE"); name != "" {
		writeFixture(t, filepath.Join(fixtures, name))
	}
	folders, err := filepath.Glob(filepath.Join(fixtures, "*"))
	if err != nil || len(folders) == 0 {
		t.Fatalf("there are no fixtures: %v", err)
	}
	for _, dir := range folders {
		dir, err := filepath.Abs(dir)
		must(t, err)
		text, err := os.ReadFile(filepath.Join(dir, "fixture.json"))
		must(t, err)
		f := decode[fixture](t, text)
		t.Run(filepath.Base(dir)+"/embedded", func(t *testing.T) { t.Parallel(); f.checkEmbedded(t, dir) })
		t.Run(filepath.Base(dir)+"/cluster", func(t *testing.T) { t.Parallel(); f.checkCluster(t, dir) })
	}
}

func (f fixture) checkEmbedded(t *testing.T, dir string) {
	n := newNode(t, "--payments", "sandbox", "--osm", filepath.Join(dir, "riverside.osm.pbf"))
	runs(t, 0, "Restored", "restore", filepath.Join(dir, "backup.zip"), "--data", n.data)
	must(t, os.CopyFS(filepath.Join(n.data, "roads"), os.DirFS(filepath.Join(dir, "roads"))))
	var index live.Memory // a server would drop positions so old
	saved, err := journal.OpenSQLite(t.Context(), filepath.Join(n.data, "journal.db"))
	must(t, err)
	must(t, errors.Join(saved.Restore(t.Context(), &index), saved.Close()))
	for _, rider := range []string{"r1", "archived"} {
		if p, _ := index.Position(t.Context(), rider); p == nil || p.TS != f.Last.TS || p.Lat != f.Last.Lat {
			t.Errorf("the journal has %s at %v", rider, p)
		}
	}
	n.start()
	f.Embedded.check(n)
	route := decode[object](t, n.call(service, "GET", "/v1/route?from=17.72,83.3&to=17.721,83.3", nil).body)
	if metres, _ := route["distance_m"].(float64); metres < 4300 || metres > 4400 { // by the far bridge
		t.Errorf("with the cached roads, the route is %v", route)
	}
	n.buy("c2", "k1")
}

// movedFrom is a cluster whose tables are made by the statements that made the backup's, and so are that version's.
func movedFrom(t *testing.T, dir string) cluster {
	c, data := newCluster(t), t.TempDir()
	runs(t, 0, "Restored", "restore", filepath.Join(dir, "backup.zip"), "--data", data)
	runs(t, 0, "Everything has moved", c.move(data)...)
	return c
}

func (f fixture) checkCluster(t *testing.T, dir string) {
	c := movedFrom(t, dir)
	cache := c.redisClient()
	for key, value := range f.Redis {
		must(t, cache.Set(t.Context(), key, value, 0).Err())
	}
	n := c.node("--payments", "sandbox")
	n.start()
	f.Embedded.check(n)
	n.startShift("r2")
	n.awaitPosition("r2", f.Last)
	kafka := c.kafkaClient(kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))
	for _, value := range f.Kafka["rider-locations"] {
		must(t, kafka.ProduceSync(t.Context(), &kgo.Record{Topic: c.prefix + "rider-locations", Key: []byte("r2"), Value: value}).FirstErr())
	}
	if got := n.values("/v1/riders/r2/history"); !covers(got, f.History) {
		t.Errorf("history is %v, not %v", got, f.History)
	}
	// Other systems read the one, and older nodes the others, so each member that they had must stay.
	n.importOrder("o1", "c1", "r2")
	for topic, about := range sampled {
		now := decode[object](t, c.records(topic, about, 1)[0])
		for name := range decode[object](t, f.Kafka[topic][0]) {
			if now[name] == nil {
				t.Errorf("%s has lost %s: %v", topic, name, now)
			}
		}
	}
}

func writeFixture(t *testing.T, dir string) {
	dir, err := filepath.Abs(dir)
	must(t, err)
	must(t, os.MkdirAll(dir, 0o750))
	extract := riverside(t)
	must(t, os.CopyFS(dir, os.DirFS(filepath.Dir(extract))))
	n := serve(t, "--payments", "sandbox", "--osm", extract, "--archive-every", "50ms")
	f := fixture{Embedded: n.liveALittle(), Redis: map[string][]byte{}, Last: at(0, 17.72)}
	n.startShift("archived")
	n.post("archived", f.Last)
	eventually(t, "the journal is trimmed", func() bool { return rowsIn(t, filepath.Join(n.data, "journal.db"))["batches"] == 0 })
	n.stop()
	n.flags[len(n.flags)-1] = "1h" // so that the next fix stays in the journal
	n.start()
	n.post("r1", f.Last)
	f.Embedded.ask(n, "/v1/riders/r1/history")
	runs(t, 0, "Wrote", "backup", filepath.Join(dir, "backup.zip"), "--data", n.data)
	must(t, os.CopyFS(filepath.Join(dir, "roads"), os.DirFS(filepath.Join(n.data, "roads"))))

	c := movedFrom(t, dir)
	n = c.node("--payments", "sandbox")
	n.start()
	n.startShift("r2")
	n.post("r2", []fix{{TS: f.Last.TS - 1000, Lat: 17.72, Lon: 83.3, Acc: 5000}, f.Last})
	n.importOrder("o1", "c1", "r2")
	f.History = n.values("/v1/riders/r2/history")
	f.Kafka = map[string][]json.RawMessage{"rider-locations": c.records("rider-locations", "r2", 2)}
	for topic, about := range sampled {
		f.Kafka[topic] = c.records(topic, about, 1)
	}
	cache := c.redisClient()
	for _, key := range append(cache.Keys(t.Context(), "tiffin:*}:r2").Val(), "tiffin:deployment") {
		f.Redis[key] = []byte(cache.Get(t.Context(), key).Val())
	}
	text, err := json.MarshalIndent(f, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "fixture.json"), append(text, '\n'), 0o600))
}

func (c cluster) redisClient() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: c.redis.Addr})
	c.t.Cleanup(func() { client.Close() })
	return client
}

func (c cluster) kafkaClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.kafka), kgo.FetchMaxWait(100*time.Millisecond))...)
	must(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

// records waits for a topic's first values that hold a word.
func (c cluster) records(topic, word string, count int) (values []json.RawMessage) {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	for client := c.kafkaClient(kgo.ConsumeTopics(c.prefix + topic)); len(values) < count; must(c.t, ctx.Err()) {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			if bytes.Contains(r.Value, []byte(`"`+word+`"`)) {
				values = append(values, r.Value)
			}
		})
	}
	return values[:count]
}
