package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	perCall     = 256  // riders; Redis serves nobody else during a script
	perPipeline = 4096 // riders, so that a backlog of any size goes in steps that each finish in time
	patience    = 5 * time.Second
)

// A call is one command, and what came of it.
type call struct {
	key    string // decides which server gets it
	args   []any
	riders int     // a measure of the work
	script *script // if it runs one

	answer any
	err    error
}

func command(name, key string, args ...any) call {
	return call{key: key, args: append([]any{name, key}, args...), riders: 1}
}

type script struct {
	source string
	hash   any // boxed once
}

func newScript(source string) *script { return &script{source, redis.NewScript(source).Hash()} }

func (s *script) call(riders int, keys []string, args ...any) call {
	all := append(make([]any, 0, 3+len(keys)+len(args)), "evalsha", s.hash, len(keys))
	for _, key := range keys {
		all = append(all, key)
	}
	return call{key: keys[0], args: append(all, args...), riders: riders, script: s}
}

// master says how to reach the server that has a key.
func (r *Redis) master(ctx context.Context, key string) (*redis.Options, error) {
	switch client := r.client.(type) {
	case *redis.Client:
		return client.Options(), nil
	case *redis.ClusterClient:
		master, err := client.MasterForKey(ctx, key)
		if err != nil {
			return nil, err
		}
		return master.Options(), nil
	}
	return nil, errors.New("the client is not one that DialRedis returns")
}

// server is the master's address, or "" while that is unknown.
func (r *Redis) server(ctx context.Context, key string) string {
	if master, err := r.master(ctx, key); err == nil {
		return master.Addr
	}
	return ""
}

// send makes the calls, to all servers at once, so that one that is away costs only its own calls.
func (r *Redis) send(ctx context.Context, calls []call) {
	byServer := map[string][]*call{}
	for i := range calls {
		server := r.server(ctx, calls[i].key)
		byServer[server] = append(byServer[server], &calls[i])
	}
	var wg sync.WaitGroup
	for _, calls := range byServer {
		if len(byServer) == 1 {
			r.sendInSteps(ctx, calls)
		} else {
			wg.Go(func() { r.sendInSteps(ctx, calls) })
		}
	}
	wg.Wait()
}

func (r *Redis) sendInSteps(ctx context.Context, calls []*call) {
	for len(calls) > 0 {
		n := 0
		for riders := 0; n < len(calls) && riders < perPipeline; n++ {
			riders += calls[n].riders
		}
		err := r.pipeline(ctx, calls[:n])
		calls = calls[n:]
		if _, answered := errors.AsType[redis.Error](err); err != nil && !answered {
			for _, c := range calls {
				c.err = err
			}
			return
		}
	}
}

func (r *Redis) pipeline(ctx context.Context, calls []*call) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	pipe := r.client.Pipeline()
	for _, c := range calls {
		pipe.Do(ctx, c.args...)
	}
	cmds, err := pipe.Exec(ctx)
	var again []*call
	for i, c := range calls {
		c.answer, c.err = cmds[i].(*redis.Cmd).Result()
		if c.answer == nil && c.err == nil {
			c.err = err // it was never sent
		}
		if c.err != nil && c.script != nil && redis.HasErrorPrefix(c.err, "NOSCRIPT") {
			c.args[0], c.args[1], c.script = "eval", c.script.source, nil
			again = append(again, c)
		}
	}
	if again != nil {
		return r.pipeline(ctx, again)
	}
	return err
}
