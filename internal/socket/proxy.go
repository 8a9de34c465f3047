package socket

import (
	"bufio"
	"bytes"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/pires/go-proxyproto"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const headerTimeout = 5 * time.Second

var badHeaders = promauto.NewCounter(prometheus.CounterOpts{
	Name: "tiffin_proxy_bad_headers_total", Help: "Connections from a load balancer that began with no PROXY header.",
})

// BehindProxy makes connections from the balancers' addresses begin with a PROXY header, of version 1 or 2, which gives
// the client's address. Nobody else's is believed.
func BehindProxy(listener net.Listener, balancers []netip.Prefix) net.Listener {
	l := &proxyListener{Listener: listener, ready: make(chan net.Conn), closed: make(chan struct{})}
	go func() {
		defer close(l.closed)
		Accept(listener, func(conn net.Conn) {
			from := Address(conn)
			go l.admit(conn, slices.ContainsFunc(balancers, func(p netip.Prefix) bool { return p.Contains(from) }))
		})
	}()
	return l
}

type proxyListener struct {
	net.Listener
	ready  chan net.Conn
	closed chan struct{}
}

func (l *proxyListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.ready:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *proxyListener) admit(conn net.Conn, balancer bool) {
	if balancer {
		in := bufio.NewReader(conn)
		header, err := proxyproto.ReadHeaderTimeout(conn, in, headerTimeout)
		if err != nil {
			badHeaders.Inc()
			conn.Close()
			return
		}
		early, _ := in.Peek(in.Buffered())
		p := &proxied{TCPConn: conn.(*net.TCPConn), client: conn.RemoteAddr(), early: bytes.Clone(early)}
		if client, _, ok := header.TCPAddrs(); ok { // a balancer's own health check names none
			p.client = client
		}
		conn = p
	}
	select {
	case l.ready <- conn:
	case <-l.closed:
		conn.Close()
	}
}

// A proxied connection's header has been read, and perhaps with it some early bytes of what follows.
type proxied struct {
	*net.TCPConn
	client net.Addr
	early  []byte
}

func (p *proxied) RemoteAddr() net.Addr { return p.client }

func (p *proxied) Read(b []byte) (int, error) {
	if len(p.early) == 0 {
		return p.TCPConn.Read(b)
	}
	n := copy(b, p.early)
	p.early = p.early[n:]
	return n, nil
}

// Address is the IP address of a connection's client, if it has one.
func Address(conn net.Conn) netip.Addr {
	address, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
	return address.Addr().Unmap()
}
