package live

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const heartbeat = 500 * time.Millisecond

// A link writes to, and listens to, the buckets that are on one server. So a batch costs one round trip and one
// wake-up for each server, not each bucket, and a server that is away holds up no other.
type link struct {
	*Redis
	served []*bucket
}

// keepLinks runs a link to each server that has buckets, and starts them afresh when a bucket changes server.
func (r *Redis) keepLinks(ctx context.Context) {
	for tick := time.Tick(2 * heartbeat); ctx.Err() == nil; {
		layout := r.layout(ctx)
		byServer := map[string][]*bucket{}
		for i, server := range layout {
			byServer[server] = append(byServer[server], r.buckets[i])
		}
		var wg sync.WaitGroup
		linked, unlink := context.WithCancel(ctx)
		for _, served := range byServer {
			l := link{r, served}
			wg.Go(func() { l.keepWriting(linked) })
			wg.Go(func() { l.keepListening(linked) })
			wg.Go(func() { l.watchEpochs(linked) })
		}
		for pause(ctx, nil, tick) && r.layout(ctx) == layout {
			if cluster, ok := r.client.(*redis.ClusterClient); ok {
				cluster.ReloadState(ctx) // a node that only listens would never be told of a failover
			}
		}
		unlink()
		wg.Wait()
	}
}

func (r *Redis) layout(ctx context.Context) (servers [buckets]string) {
	for i, b := range r.buckets {
		servers[i] = r.server(ctx, b.key)
	}
	return servers
}

func (l link) keepWriting(ctx context.Context) {
	p := newPump()
	for _, b := range l.served {
		b.moves.attach(p)
	}
	var batch []move
	p.run(ctx, job{name: "write"}, writeEvery, func() error {
		for _, b := range l.served {
			batch = append(batch, b.moves.take()...)
		}
		failed, err := l.write(ctx, batch)
		batch = reuse(batch)
		for _, m := range failed {
			l.bucket(m.rider).moves.put(m)
		}
		for _, b := range l.served {
			b.moves.done(err)
		}
		return err
	})
}

func (r *Redis) write(ctx context.Context, moves []move) (failed []move, err error) {
	if len(moves) == 0 {
		return nil, nil
	}
	start := time.Now()
	failed, err = apply(ctx, r, "move", moves, func(m move, rec *record) {
		r.bucket(m.rider).remember(m.rider, rec.spot)
		r.placements.put(rec.appendPlacements(make([]placement, 0, 2), m.rider)...)
		if !rec.sure() {
			r.doubts.put(lookup{rider: m.rider})
		}
	})
	batchSize.Observe(float64(len(moves)))
	batchSeconds.Observe(time.Since(start).Seconds())
	return failed, err
}

// watchEpochs restores what this node can whenever the server may have lost something.
func (l link) watchEpochs(ctx context.Context) {
	j := job{name: "heartbeat"}
	for tick := time.Tick(heartbeat); pause(ctx, nil, tick); {
		calls := make([]call, len(l.served))
		for i, b := range l.served {
			calls[i] = recordScript.call(1, []string{b.key}, "read", "", "")
		}
		l.send(ctx, calls)
		var failure error
		var changed, known bool
		for i, b := range l.served {
			if epoch, _, err := calls[i].records(); err != nil {
				failure = err
			} else if epoch != b.epoch {
				changed, known, b.epoch = true, known || b.epoch != 0, epoch
			}
		}
		j.report(ctx, failure)
		if known {
			slog.Warn("Redis was emptied, restarted or replaced; refilling the live index")
		}
		if changed {
			l.restore()
		}
	}
}

// restore covers every bucket, since any rider's cell may have been on the server that lost data.
func (r *Redis) restore() {
	for _, b := range r.buckets {
		r.fetches.put(b.everyoneWatched()...)
		b.replay()
	}
}
