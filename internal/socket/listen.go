package socket

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"
)

// Listen listens for TCP connections from phones.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	// Go's default would probe every 15 s, which keeps a phone's radio awake.
	config := net.ListenConfig{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Minute, Interval: 30 * time.Second, Count: 4}}
	config.SetMultipathTCP(false) // it costs time on every packet, and cannot be handed to the loop
	return config.Listen(ctx, "tcp", address)
}

// Accept hands each connection to serve, which must not block, until the listener is closed.
func Accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as having no file descriptor left
			slog.Warn("cannot accept a connection", "error", err)
			time.Sleep(250 * time.Millisecond)
			continue
		}
		if tcp, ok := conn.(*net.TCPConn); ok {
			// Left alone, the kernel would queue megabytes of stale positions for a peer that has stopped reading.
			_ = tcp.SetWriteBuffer(64 << 10)
		}
		serve(conn)
	}
}
