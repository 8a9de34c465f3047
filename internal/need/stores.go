package need

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// The only credentials that S3 accepts. scripts/servers sets them.
const (
	S3Key    = "tiffin-test"
	S3Secret = "tiffin-test-secret"
)

// Postgres starts the test's own PostgreSQL, with an empty database at URL. Settings are key=value. The user in URL needs
// no password; any other does.
func Postgres(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := own(t, "postgres", 0, settings)
	s.URL = postgresURL(s.Addr, "postgres")
	return s
}

func postgresURL(address, database string) string {
	return "postgres://postgres@" + address + "/" + database
}

// Redis starts the test's own Redis, which restarts empty. Settings are key=value, or lines of redis.conf.
func Redis(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := own(t, "redis", 0, settings)
	s.URL = "redis://" + s.Addr
	return s
}

// RedisCluster starts three masters that share all the slots.
func RedisCluster(t testing.TB) []*Server {
	t.Helper()
	var masters []*Server
	create := []string{"--cluster-yes", "--cluster", "create"}
	for range 3 {
		s := Redis(t, "cluster-enabled=yes", "cluster-port="+port(Address(t)))
		masters, create = append(masters, s), append(create, s.Addr)
	}
	ask(t, "redis-cli", create...)
	forming := func(s *Server) bool {
		return !strings.Contains(ask(t, "redis-cli", "-u", s.URL, "cluster", "info"), "cluster_state:ok")
	}
	for deadline := time.Now().Add(startTimeout); slices.ContainsFunc(masters, forming); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the Redis cluster did not form")
		}
	}
	return masters
}

// Kafka starts the test's own Kafka. Settings are lines that override server.properties. Listeners named there come on top
// of the controller's and of PLAINTEXT at Addr.
func Kafka(t testing.TB, settings ...string) *Server {
	t.Helper()
	return own(t, "kafka", 1, settings)
}

// S3 starts the test's own S3 server, with an empty bucket "tiffin".
func S3(t testing.TB) *Server {
	t.Helper()
	s := own(t, "s3", 7, nil)
	s.URL = "http://" + s.Addr
	return s
}
