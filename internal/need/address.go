package need

import (
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Ports come from below the range that systems use for outgoing connections, and each test process has its own block.
const firstPort, block, blocks = 10_000, 1000, 20

var (
	portsTaken atomic.Int64
	ownBlock   = sync.OnceValue(func() int {
		for i := range blocks {
			first := firstPort + (os.Getpid()+i)%blocks*block
			if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first)); err == nil {
				blockHeld = l // until the process ends
				return first
			}
		}
		return 0
	})
	blockHeld net.Listener //nolint:unused // a listener that is collected gets closed
)

// Address returns a loopback address that stays free for the test, even while its server is stopped.
func Address(t testing.TB) string {
	t.Helper()
	for i := 0; ownBlock() != 0 && i < block; i++ {
		address := fmt.Sprint("127.0.0.1:", ownBlock()+1+int(portsTaken.Add(1))%(block-1))
		if l, err := net.Listen("tcp", address); err == nil {
			release(l)
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// release waits until a listener has gone. A program that another test is starting holds a copy of it for a moment.
func release(l net.Listener) {
	for l.Close(); ; time.Sleep(time.Millisecond) {
		conn, err := net.Dial("tcp", l.Addr().String())
		if err != nil {
			return
		}
		conn.Close()
	}
}
