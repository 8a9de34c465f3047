package live

import (
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	"tiffin/internal/need"
)

func TestANodeSubscribesOnlyToRidersThatItWatches(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	subscribers := func() string {
		channels := p.redis.PubSubShardChannels(t.Context(), "*").Val()
		channels = slices.DeleteFunc(channels, func(channel string) bool { return riderOf(channel) == "" })
		return fmt.Sprint(p.redis.PubSubShardNumSub(t.Context(), channels...).Val())
	}
	p.set(p.a, working("watched", 1, "o"), working("unwatched", 1, "p"))
	s := p.watch("watched", "o")
	p.move(p.a, "unwatched", at(vizag, 1))
	p.move(p.a, "watched", at(vizag, 2))
	p.sees(s, at(vizag, 2))
	equal(t, "subscribers", subscribers(), fmt.Sprint(map[string]int{p.b.(*Redis).bucket("watched").key + "watched": 1}))
	p.b.Unwatch("watched", s)
	eventually(t, "nobody subscribes", func() bool { return subscribers() == "map[]" })
}

// A cable carries connections to a server until it is cut. Then those that are open fall silent, and none closes.
type cable struct{ cuts atomic.Int64 }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func (c *cable) to(t *testing.T, server string) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	carry := func(to, from net.Conn, cuts int64) {
		defer to.Close()
		_, _ = io.Copy(writerFunc(func(b []byte) (int, error) {
			if c.cuts.Load() != cuts {
				return len(b), nil
			}
			return to.Write(b)
		}), from)
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", server); err == nil {
				go carry(near, far, c.cuts.Load())
				go carry(far, near, c.cuts.Load())
			}
		}
	}()
	return "redis://" + listener.Addr().String()
}

func TestALinkThatFallsSilentIsReplaced(t *testing.T) {
	t.Parallel()
	server := need.Redis(t)
	p := onRedis(t, server.URL)
	var c cable
	p.b = p.node(c.to(t, server.Addr))
	p.set(p.a, working("r", 1, "o"))
	s := p.watch("r", "o")
	p.move(p.a, "r", at(vizag, 1))
	p.sees(s, at(vizag, 1))
	c.cuts.Add(1)
	p.move(p.a, "r", at(vizag, 2))
	p.sees(s, at(vizag, 2))
}
