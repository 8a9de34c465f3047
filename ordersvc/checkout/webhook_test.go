package checkout

import (
	"bufio"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"tiffin/ordersvc/payments/sandbox"
)

// pipes is a listener without sockets.
type pipes chan net.Conn

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return nil }
func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestAWebhookWhoseBodyStallsIsGivenUpSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, listener := &Service{Config{Provider: &sandbox.Sandbox{}}}, make(pipes, 1)
		server := &http.Server{Handler: http.HandlerFunc(s.webhook), ReadTimeout: 2 * time.Minute}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
		provider, ours := net.Pipe()
		listener <- ours
		start := time.Now()
		_, _ = provider.Write([]byte("POST / HTTP/1.1\r\nHost: tiffin\r\nContent-Length: 100\r\n\r\n{"))
		status, err := bufio.NewReader(provider).ReadString('\r')
		if status != "HTTP/1.1 400 Bad Request\r" || time.Since(start) != 5*time.Second {
			t.Errorf("%q after %v, %v", status, time.Since(start), err)
		}
		time.Sleep(time.Second) // for the server to linger
	})
}
