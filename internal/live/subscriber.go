package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A subscriber is a connection that only subscribes. go-redis's PubSub takes a microsecond and eight allocations for
// each message, and after reconnecting by itself it cannot subscribe to several slots.
type subscriber struct{ net.Conn }

// A push is what Redis says to a subscriber, such as {"smessage", channel, payload} or {"pong"}.
type push [3]string

var errNotRESP = errors.New("redis sent a subscriber something unexpected")

// subscriber connects to the server that has a key, as the client would.
func (r *Redis) subscriber(ctx context.Context, key string) (s subscriber, err error) {
	o, err := r.master(ctx, key)
	if err != nil {
		return s, err
	}
	if s.Conn, err = o.Dialer(ctx, "tcp", o.Addr); err != nil || o.Password == "" {
		return s, err
	}
	if err = s.send("auth", cmp.Or(o.Username, "default"), o.Password); err != nil {
		s.Close()
	}
	return s, err
}

// send writes a command. Its answer comes to receive.
func (s subscriber) send(command string, args ...string) error {
	b := fmt.Appendf(nil, "*%d\r\n$%d\r\n%s\r\n", 1+len(args), len(command), command)
	for _, arg := range args {
		b = fmt.Appendf(b, "$%d\r\n%s\r\n", len(arg), arg)
	}
	_ = s.SetWriteDeadline(time.Now().Add(patience)) // if the connection is closed, the write says so
	_, err := s.Write(b)
	return err
}

// receive passes on each push until something fails or Redis falls silent, so the caller must keep sending pings. A
// push shares its memory with everything that was read with it.
func (s subscriber) receive(each func(push) error) error {
	buffer := make([]byte, 0, 64<<10)
	for {
		_ = s.SetReadDeadline(time.Now().Add(patience))
		n, err := s.Read(buffer[len(buffer):cap(buffer)])
		if err != nil {
			return err
		}
		text := string(buffer[:len(buffer)+n])
		for {
			p, size, err := parsePush(text)
			if err == nil && size > 0 {
				err = each(p)
			}
			if err != nil {
				return err
			} else if size == 0 {
				break
			}
			text = text[size:]
		}
		buffer = slices.Grow(append(buffer[:0], text...), 4<<10)
	}
}

// parsePush reads the RESP2 value that s starts with. Its size is 0 if more is to come.
func parsePush(s string) (p push, size int, err error) {
	rest := s
	for i, parts := 0, 1; i < parts; i++ {
		end := strings.IndexByte(rest, '\n')
		if end < 0 {
			return push{}, 0, nil
		} else if end < 2 {
			return push{}, 0, errNotRESP
		}
		kind, line := rest[0], rest[1:end-1]
		rest = rest[end+1:]
		switch kind {
		case '-':
			return push{}, 0, errors.New(line)
		case '+', ':':
			p[i] = line
			continue
		}
		n, err := strconv.Atoi(line)
		switch {
		case err != nil || n < 0:
			return push{}, 0, errNotRESP
		case kind == '*' && len(s)-len(rest) == end+1 && n <= len(p):
			i, parts = -1, n
		case kind != '$':
			return push{}, 0, errNotRESP
		case n > len(rest)-2:
			return push{}, 0, nil
		default:
			p[i], rest = rest[:n], rest[n+2:]
		}
	}
	return p, len(s) - len(rest), nil
}
