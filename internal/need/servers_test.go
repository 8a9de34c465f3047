package need_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tiffin/internal/need"
)

func TestPostgresKeepsItsDataThroughAKill(t *testing.T) {
	cert, key := need.Certificate(t)
	s := need.Postgres(t, "ssl=on", "ssl_cert_file="+cert, "ssl_key_file="+key)
	url := s.URL + "?sslmode=verify-full&sslrootcert=" + cert
	prints(t, "SELECT 1", need.Tool(t, "psql", "-XAt", url, "-c", "CREATE TABLE kept AS SELECT 7"))
	restart(t, s)
	prints(t, "7", need.Tool(t, "psql", "-XAt", url, "-c", "TABLE kept"))
}

func TestEachDatabaseIsEmpty(t *testing.T) {
	for range 2 {
		prints(t, "CREATE TABLE", need.Tool(t, "psql", "-X", need.Database(t), "-c", "CREATE TABLE once ()"))
	}
}

func TestRedisRestartsEmpty(t *testing.T) {
	s := need.Redis(t)
	prints(t, "1", need.Tool(t, "redis-cli", "-u", s.URL, "incr", "starts"))
	restart(t, s)
	prints(t, "1", need.Tool(t, "redis-cli", "-u", s.URL, "incr", "starts"))
}

func TestRedisClusterServesAKeyThroughEveryMaster(t *testing.T) {
	for i, s := range need.RedisCluster(t) {
		prints(t, "123"[i:i+1], need.Tool(t, "redis-cli", "-c", "-u", s.URL, "incr", "visits"))
	}
}

func TestKafkaKeepsItsRecordsThroughAKill(t *testing.T) {
	s := need.Kafka(t)
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addr))
	must(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopic(t.Context(), 1, 1, nil, "kept")
	must(t, err)
	must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "kept", Value: []byte("7")}).FirstErr())
	restart(t, s)
	prints(t, "7", need.Tool(t, "kafka-console-consumer", "--bootstrap-server", s.Addr,
		"--topic", "kept", "--from-beginning", "--max-messages", "1", "--timeout-ms", "60000"))
}

func TestS3KeepsItsObjectsThroughAKillAndFromStrangers(t *testing.T) {
	s := need.S3(t)
	as := func(secret string) *minio.Client {
		client, err := minio.New(s.Addr, &minio.Options{Creds: credentials.NewStaticV4(need.S3Key, secret, "")})
		must(t, err)
		return client
	}
	_, err := as(need.S3Secret).PutObject(t.Context(), "tiffin", "kept", strings.NewReader("7"), 1, minio.PutObjectOptions{})
	must(t, err)
	restart(t, s)
	file := t.TempDir() + "/kept"
	if as("wrong").FGetObject(t.Context(), "tiffin", "kept", file, minio.GetObjectOptions{}) == nil {
		t.Error("a wrong secret was accepted")
	}
	must(t, as(need.S3Secret).FGetObject(t.Context(), "tiffin", "kept", file, minio.GetObjectOptions{}))
	prints(t, "7", need.Tool(t, "duckdb", "-csv", "-noheader", "-c", "SELECT content FROM read_text('"+file+"')"))
}

func restart(t *testing.T, s *need.Server) {
	t.Helper()
	s.Kill(t)
	if answers(s.Addr) {
		t.Fatal("the server still answers after Kill")
	}
	s.Start(t)
}

func answers(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func prints(t *testing.T, want string, cmd *exec.Cmd) {
	t.Helper()
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if got := strings.TrimSpace(string(out)); err != nil || got != want {
		t.Fatalf("%v printed %q (%v), want %q", cmd.Args[3:], got, err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
