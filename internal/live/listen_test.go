package live

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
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

func TestPushesArriveWholeHoweverTheyAreCut(t *testing.T) {
	long := strings.Repeat("\r\n", 50_000)
	stream := "+OK\r\n*3\r\n$10\r\nssubscribe\r\n$1\r\nc\r\n:1\r\n*2\r\n$4\r\npong\r\n$0\r\n\r\n" +
		"*3\r\n$8\r\nsmessage\r\n$1\r\nc\r\n$100000\r\n" + long + "\r\n-MOVED elsewhere\r\n"
	for _, size := range []int{23, 50, len(stream)} {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			for piece := range slices.Chunk([]byte(stream), size) {
				_, _ = far.Write(piece)
			}
		}()
		var got []push
		err := subscriber{near}.receive(func(p push) error { got = append(got, p); return nil })
		equal(t, "the end", err.Error(), "MOVED elsewhere")
		equal(t, "all came whole", slices.Equal(got, []push{{"OK"}, {"ssubscribe", "c", "1"}, {"pong"}, {"smessage", "c", long}}), true)
	}
}

func FuzzParsePush(f *testing.F) {
	f.Add("*3\r\n$8\r\nsmessage\r\n$1\r\nc\r\n$2\r\n\r\n\r\n+OK\r\n")
	f.Add("*2\r\n*3\r\n$9223372036854775807\r\n")
	f.Fuzz(func(t *testing.T, s string) {
		p, size, _ := parsePush(s)
		if size == 0 {
			return
		}
		if alone, n, err := parsePush(s[:size]); alone != p || n != size || err != nil {
			t.Errorf("without what follows it is %q of size %d (%v), not %q of size %d", alone, n, err, p, size)
		}
		if _, n, err := parsePush(s[:size-1]); n != 0 || err != nil {
			t.Errorf("cut short it has size %d (%v)", n, err)
		}
	})
}

func TestADeploymentInAnotherDatabaseIsNotHeard(t *testing.T) {
	url := need.Redis(t).URL
	ours, theirs := onRedis(t, url), onRedis(t, url+"/1")
	ours.set(ours.a, working("r", 1, "o"))
	theirs.set(theirs.a, working("r", 1, "o"))
	s := ours.watch("r", "o")
	ours.move(ours.a, "r", at(vizag, 1))
	ours.sees(s, at(vizag, 1))
	theirs.move(theirs.a, "r", at(vizag, 2))
	ours.move(ours.a, "r", at(vizag, 3))
	ours.sees(s, at(vizag, 3))
	ours.missed(s, at(vizag, 2))
}
