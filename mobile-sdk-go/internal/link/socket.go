package link

import (
	"bufio"
	"net"
	"sync"
	"time"
)

// A socket sends each packet in one write. paho holds the lock around a packet's four writes, which would otherwise be
// four TLS records or WebSocket frames.
type socket struct {
	net.Conn
	in   *bufio.Reader
	drop func() error // closes without a farewell, for which a dead link would keep us waiting

	mu  sync.Mutex
	out []byte
}

func newSocket(conn net.Conn, drop func() error) *socket {
	return &socket{Conn: conn, in: bufio.NewReaderSize(conn, 512), drop: drop}
}

func (s *socket) Read(b []byte) (int, error) { return s.in.Read(b) }
func (s *socket) Close() error               { return s.drop() }
func (s *socket) Lock()                      { s.mu.Lock() }

func (s *socket) Write(b []byte) (int, error) {
	s.out = append(s.out, b...)
	return len(b), nil
}

// Unlock sends the packet. If that fails it closes the socket, which the reader reports.
func (s *socket) Unlock() {
	defer s.mu.Unlock()
	_ = s.SetWriteDeadline(time.Now().Add(patience)) // fails only if the write will
	if _, err := s.Conn.Write(s.out); err != nil {
		s.Close()
	}
	s.out = s.out[:0]
}
