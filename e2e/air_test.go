package e2e

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tiffin/internal/need"
)

// What the air does to a phone's bytes.
const (
	airClear   = iota
	airSlow    // 200 ms each way, at 32 kbit/s
	airDeaf    // the server hears the phone, but the phone hears nothing
	airStalled // nothing passes, and nothing says so
	airDown    // connections are refused
)

// An air is the network between a phone and one port of a server. It counts the bytes that it carries, both ways.
type air struct {
	address string
	bytes   atomic.Int64
	lost    atomic.Int64

	mu    sync.Mutex
	state int
	conns map[net.Conn]bool // whether it has lost bytes, after which it stays silent
}

func newAir(t *testing.T, server string) *air {
	a := &air{address: need.Address(t), conns: map[net.Conn]bool{}}
	listener, err := net.Listen("tcp", a.address)
	must(t, err)
	t.Cleanup(func() { listener.Close(); a.cut(airDown) })
	go func() {
		for {
			phone, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if a.mu.Lock(); err == nil && a.state != airDown {
				a.conns[phone], a.conns[far] = false, false
				go a.carry(phone, far, false)
				go a.carry(far, phone, true)
			} else if phone.Close(); err == nil {
				far.Close()
			}
			a.mu.Unlock()
		}
	}()
	return a
}

func (a *air) set(state int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.state = state
}

// cut also breaks the connections that are open.
func (a *air) cut(state int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.state = state
	for conn := range a.conns {
		conn.Close()
	}
	clear(a.conns)
}

func (a *air) carry(from, to net.Conn, toPhone bool) {
	for buf := make([]byte, 32<<10); ; {
		n, err := from.Read(buf)
		a.mu.Lock()
		state := a.state
		lost := a.conns[from] || state == airStalled || state == airDeaf && toPhone
		a.conns[from] = lost
		a.mu.Unlock()
		if state == airSlow {
			time.Sleep(200*time.Millisecond + time.Duration(n)*time.Second/4000)
		}
		if lost {
			a.lost.Add(int64(n))
		} else {
			a.bytes.Add(int64(n))
			if _, _ = to.Write(buf[:n]); err != nil {
				to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}
