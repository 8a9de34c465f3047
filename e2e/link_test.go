package e2e

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tiffin/internal/need"
)

// A link is the network between a node and a server. It can be slowed, and cut as a cable is: with no goodbye.
type link struct {
	address string
	server  atomic.Pointer[string]
	cut     atomic.Bool
	delay   atomic.Int64
}

func newLink(t *testing.T) *link {
	l := &link{address: need.Address(t)}
	listener, err := net.Listen("tcp", l.address)
	must(t, err)
	t.Cleanup(func() { listener.Close(); l.cut.Store(false) })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			server := l.server.Load()
			if server == nil {
				near.Close()
			} else if far, err := net.Dial("tcp", *server); err != nil {
				near.Close()
			} else {
				go l.carry(near, far)
				go l.carry(far, near)
			}
		}
	}()
	return l
}

// to leads the link to a server, and returns the server's URL by way of it.
func (l *link) to(server *need.Server) string {
	l.server.Store(&server.Addr)
	return strings.Replace(server.URL, server.Addr, l.address, 1)
}

func (l *link) carry(from, to net.Conn) {
	defer to.Close()
	for buf := make([]byte, 256<<10); ; {
		n, err := from.Read(buf)
		for time.Sleep(time.Duration(l.delay.Load())); l.cut.Load(); {
			time.Sleep(20 * time.Millisecond)
		}
		if _, writeErr := to.Write(buf[:n]); err != nil || writeErr != nil {
			return
		}
	}
}
