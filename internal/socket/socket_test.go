package socket_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"tiffin/internal/need"
	"tiffin/internal/socket"
)

const patience = 30 * time.Second

// A recorder keeps what it is fed. Each read that holds a '!' leaves it with work to finish, which takes until the test
// receives from finishing.
type recorder struct {
	conn      socket.Conn
	fed       []byte
	calls     int // with no lock, so that the race detector sees any two calls that are not in order
	finishing chan struct{}
	closed    chan struct{}
}

func (r *recorder) Feed(b []byte, _ time.Time) bool {
	r.calls++
	r.fed = append(r.fed, b...)
	return slices.Contains(b, '!')
}

func (r *recorder) Finish() {
	r.finishing <- struct{}{}
	r.calls++
}

func (r *recorder) Closed() {
	r.calls++
	close(r.closed)
}

// wait lets the handler finish its work until it is closed, and returns all that it was fed.
func (r *recorder) wait(t testing.TB) []byte {
	t.Helper()
	for timeout := time.After(patience); ; {
		select {
		case <-r.finishing:
		case <-r.closed:
			return r.fed
		case <-timeout:
			t.Fatal("the handler was never closed")
		}
	}
}

// A dialer opens a connection, and returns both its ends.
type dialer func(t testing.TB) (net.Conn, *recorder)

// dialers serves every kind of connection until the test ends.
func dialers(t testing.TB) map[string]dialer {
	loops, err := socket.NewLoops()
	must(t, err)
	t.Cleanup(loops.Close)
	pair, err := tls.LoadX509KeyPair(need.Certificate(t))
	must(t, err)
	secure, trusting := &tls.Config{Certificates: []tls.Certificate{pair}}, &tls.Config{InsecureSkipVerify: true}
	all := map[string]dialer{}
	for _, kind := range []string{"tcp", "stream", "tls", "ws", "wss"} {
		listener, err := socket.Listen(t.Context(), "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { listener.Close() })
		opened := make(chan *recorder, 1)
		open := func(conn socket.Conn) socket.Handler {
			r := &recorder{conn: conn, finishing: make(chan struct{}), closed: make(chan struct{})}
			opened <- r
			return r
		}
		upgrade := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { loops.ServeWebSocket(w, r, nil, open) })
		switch kind {
		case "tcp":
			go socket.Accept(listener, func(conn net.Conn) { loops.Serve(conn, open) })
		case "stream":
			go socket.Accept(listener, func(conn net.Conn) { go socket.Stream(conn, nil, open) })
		case "tls":
			go socket.Accept(listener, func(conn net.Conn) { go loops.ServeTLS(conn, secure, patience, open) })
		case "ws":
			go func() { _ = http.Serve(listener, upgrade) }()
		case "wss":
			go func() { _ = http.Serve(tls.NewListener(listener, secure), upgrade) }()
		}
		all[kind] = func(t testing.TB) (net.Conn, *recorder) {
			tcp, err := net.Dial("tcp", listener.Addr().String())
			must(t, err)
			must(t, tcp.SetDeadline(time.Now().Add(patience)))
			peer := tcp
			if kind == "tls" || kind == "wss" {
				peer = tls.Client(dribbling{tcp}, trusting)
				must(t, peer.(*tls.Conn).Handshake())
			}
			if strings.HasPrefix(kind, "ws") {
				peer = dialWebSocket(t, peer)
			}
			r := <-opened
			t.Cleanup(func() { tcp.Close(); r.wait(t) })
			return peer, r
		}
	}
	return all
}

// A dribbling connection cuts each TLS record in its header and in its body.
type dribbling struct{ net.Conn }

func (d dribbling) Write(b []byte) (int, error) {
	for _, piece := range [][]byte{b[:3], b[3 : len(b)-1], b[len(b)-1:]} {
		if _, err := d.Conn.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(b), nil
}

// A browser is the client of another WebSocket library than the server's.
type browser struct {
	net.Conn
	under net.Conn
}

// Close does not wait for the server's answer, which may be behind a backlog.
func (b browser) Close() error { return b.under.Close() }

func dialWebSocket(t testing.TB, over net.Conn) net.Conn {
	dial := func(context.Context, string, string) (net.Conn, error) { return over, nil }
	ws, _, err := websocket.Dial(t.Context(), "ws://localhost", &websocket.DialOptions{ //nolint:bodyclose // the body is the connection
		HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}},
	})
	must(t, err)
	return browser{websocket.NetConn(context.Background(), ws, websocket.MessageBinary), over}
}

func onEveryKind(t *testing.T, test func(t *testing.T, dial dialer)) {
	for kind, dial := range dialers(t) {
		t.Run(kind, func(t *testing.T) { test(t, dial) })
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fill writes random bytes, in pieces of odd sizes, until one is refused. It returns those that were taken.
func fill(t *testing.T, conn socket.Conn) (taken []byte) {
	source := rand.NewChaCha8([32]byte{})
	for sizes := rand.New(source); len(taken) < 8*socket.MaxBacklog; {
		piece := make([]byte, 1+sizes.IntN(50_000))
		_, _ = source.Read(piece)
		if !conn.Write(piece) {
			return taken
		}
		taken = append(taken, piece...)
		clear(piece)
	}
	t.Fatal("the backlog has no bound")
	return nil
}

func expect(t *testing.T, peer net.Conn, want []byte) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(peer, got); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("the peer did not get the %d bytes that were written: %v", len(want), err)
	}
}

func TestAPeerWhoReadsLateGetsEveryWriteThatWasTakenAndNoPartOfAnyOther(t *testing.T) {
	onEveryKind(t, func(t *testing.T, dial dialer) {
		peer, r := dial(t)
		for range 2 {
			taken := fill(t, r.conn)
			if backlog := r.conn.Backlog(); backlog == 0 || backlog > socket.MaxBacklog {
				t.Errorf("the backlog is %d", backlog)
			}
			expect(t, peer, taken)
			for deadline := time.Now().Add(patience); r.conn.Backlog() > 0; time.Sleep(time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the backlog never cleared")
				}
			}
		}
	})
}

func TestAHandlerThatBlocksHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	onEveryKind(t, func(t *testing.T, dial dialer) {
		peer, blocked := dial(t)
		_, err := peer.Write([]byte("!"))
		must(t, err)
		for range 16 { // some will share its loop
			other, r := dial(t)
			other.Close()
			r.wait(t)
		}
		taken := fill(t, blocked.conn)
		_, err = peer.Write([]byte("more"))
		must(t, err)
		<-blocked.finishing
		expect(t, peer, taken)
		if peer.Close(); string(blocked.wait(t)) != "!more" {
			t.Errorf("the handler was fed %q", blocked.fed)
		}
	})
}

func TestCloseSendsTheLastWordsAndNothingAfterThem(t *testing.T) {
	onEveryKind(t, func(t *testing.T, dial dialer) {
		peer, r := dial(t)
		r.conn.Write([]byte("goodbye"))
		r.conn.Close()
		r.conn.Close()
		r.wait(t)
		// The next connection may get the same descriptor.
		successor, next := dial(t)
		r.conn.Write([]byte("too late"))
		r.conn.Close()
		next.conn.Write([]byte("hello"))
		expect(t, successor, []byte("hello"))
		if got, err := io.ReadAll(peer); err != nil || string(got) != "goodbye" {
			t.Errorf("the peer got %q, %v", got, err)
		}
	})
}

func TestAConnectionWithABacklogCanEndFromEitherSide(t *testing.T) {
	onEveryKind(t, func(t *testing.T, dial dialer) {
		peer, r := dial(t)
		taken := fill(t, r.conn)
		r.conn.Close()
		r.wait(t)
		if got, _ := io.ReadAll(peer); !bytes.HasPrefix(taken, got) {
			t.Error("the peer got bytes from after a gap")
		}

		peer, r = dial(t)
		fill(t, r.conn)
		peer.Close()
		r.wait(t)
	})
}

// FuzzFeed checks that a handler gets any bytes whole and in order, however they are written and wherever it pauses.
func FuzzFeed(f *testing.F) {
	f.Add([]byte("a!b!!c"), uint16(0))
	f.Add(bytes.Repeat([]byte("a pause in every read!"), 2000), uint16(20_000))
	kinds := dialers(f)
	f.Fuzz(func(t *testing.T, sent []byte, size uint16) {
		for kind, dial := range kinds {
			peer, r := dial(t)
			go func() {
				for piece := range slices.Chunk(sent, 1+int(size)) {
					_, _ = peer.Write(piece) // a failure shows in what was fed
				}
				peer.Close()
			}()
			if fed := r.wait(t); !bytes.Equal(fed, sent) {
				t.Errorf("%s: fed %d bytes that are not the %d sent", kind, len(fed), len(sent))
			}
		}
	})
}
