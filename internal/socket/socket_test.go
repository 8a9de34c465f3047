package socket_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"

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
type dialer func(t testing.TB) (*net.TCPConn, *recorder)

// dialers serves both kinds of connection until the test ends.
func dialers(t testing.TB) map[string]dialer {
	loops, err := socket.NewLoops()
	must(t, err)
	t.Cleanup(loops.Close)
	all := map[string]dialer{}
	for kind, serve := range map[string]func(net.Conn, socket.Opener){
		"loop":   loops.Serve,
		"stream": func(conn net.Conn, open socket.Opener) { go socket.Stream(conn, open) },
	} {
		listener, err := socket.Listen(t.Context(), "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { listener.Close() })
		next := make(chan *recorder)
		go socket.Accept(listener, func(conn net.Conn) {
			serve(conn, func(conn socket.Conn) socket.Handler {
				r := <-next
				r.conn = conn
				next <- r
				return r
			})
		})
		all[kind] = func(t testing.TB) (*net.TCPConn, *recorder) {
			peer, err := net.Dial("tcp", listener.Addr().String())
			must(t, err)
			must(t, peer.SetDeadline(time.Now().Add(patience)))
			next <- &recorder{finishing: make(chan struct{}), closed: make(chan struct{})}
			r := <-next
			t.Cleanup(func() { peer.Close(); r.wait(t) })
			return peer.(*net.TCPConn), r
		}
	}
	return all
}

func onBothKinds(t *testing.T, test func(t *testing.T, dial dialer)) {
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
	onBothKinds(t, func(t *testing.T, dial dialer) {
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
	onBothKinds(t, func(t *testing.T, dial dialer) {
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
	onBothKinds(t, func(t *testing.T, dial dialer) {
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
	onBothKinds(t, func(t *testing.T, dial dialer) {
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
				_ = peer.CloseWrite()
			}()
			if fed := r.wait(t); !bytes.Equal(fed, sent) {
				t.Errorf("%s: fed %d bytes that are not the %d sent", kind, len(fed), len(sent))
			}
		}
	})
}
