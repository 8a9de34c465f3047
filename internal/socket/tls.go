package socket

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"
)

// ServeTLS waits for the handshake, which has a time limit, and then hands conn to Serve.
func (ls *Loops) ServeTLS(conn net.Conn, config *tls.Config, within time.Duration, open Opener) {
	secure := tls.Server(conn, config)
	if errors.Join(conn.SetDeadline(time.Now().Add(within)), secure.Handshake(), conn.SetDeadline(time.Time{})) != nil {
		badHandshakes.Inc()
		conn.Close()
		return
	}
	ls.Serve(secure, open)
}

// A tunnel is TLS between a connection and its handler.
type tunnel struct {
	Conn
	Handler
	link   *link
	secure *tls.Conn
}

func overTLS(secure *tls.Conn, open Opener) Opener {
	return func(conn Conn) Handler {
		t := &tunnel{Conn: conn, link: secure.NetConn().(*link), secure: secure}
		t.link.adopted = conn
		t.Handler = open(t)
		return t
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func emptyBuffer() *bytes.Buffer {
	buf := buffers.Get().(*bytes.Buffer)
	buf.Reset()
	return buf
}

func (t *tunnel) Feed(b []byte, now time.Time) (unfinished bool) {
	plain := emptyBuffer()
	defer buffers.Put(plain)
	t.link.unread = b
	_, err := plain.ReadFrom(t.secure)
	t.link.unread = nil
	unfinished = plain.Len() > 0 && t.Handler.Feed(plain.Bytes(), now)
	if !errors.Is(err, errDrained) {
		t.Close()
	}
	return unfinished
}

// Write must refuse before it encrypts, and so leaves room for the records' own bytes.
func (t *tunnel) Write(b []byte) bool {
	if t.Backlog()+len(b)+len(b)/16+128 > MaxBacklog {
		return false
	}
	_, _ = t.secure.Write(b) // it fails only on a connection that is closing
	return true
}

func (t *tunnel) Close() {
	_ = t.secure.CloseWrite()
	t.Conn.Close()
}
