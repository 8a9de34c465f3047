package need

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

// shared is a server that starts when a test first asks for it, and ends with the process.
type shared struct {
	mu     sync.Mutex
	server *Server
}

var (
	sharedPostgres, sharedKafka shared
	databases                   atomic.Int64
)

func (s *shared) address(t testing.TB, kind string, sparePorts int, settings ...string) string {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		server := newServer(t, kind, sparePorts, settings)
		server.Start(t)
		s.server = server
	}
	return s.server.Addr
}

// Database returns the URL of a new, empty database on a PostgreSQL that the test process shares.
func Database(t testing.TB) string {
	t.Helper()
	address := sharedPostgres.address(t, "postgres", 0, "max_connections=1000", "fsync=off")
	admin, name := postgresURL(address, "postgres"), fmt.Sprint("test", databases.Add(1))
	ask(t, "psql", "-X", admin, "-c", "CREATE DATABASE "+name)
	t.Cleanup(func() { ask(t, "psql", "-X", admin, "-c", "DROP DATABASE "+name+" WITH (FORCE)") })
	return postgresURL(address, name)
}

// SharedKafka returns the address of a Kafka that the test process shares. Each test needs topics of its own.
func SharedKafka(t testing.TB) string {
	t.Helper()
	return sharedKafka.address(t, "kafka", 1)
}
