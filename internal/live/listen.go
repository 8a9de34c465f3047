package live

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// A listener is one connection on which a link subscribes to the riders that are watched on this node. It is given up
// at its first error, because go-redis's own reconnection cannot subscribe to several slots.
type listener struct {
	link
	pubsub *redis.PubSub
	silent atomic.Int64 // heartbeats since the last answer to a ping
}

func (l link) keepListening(ctx context.Context) {
	p, j := newPump(), job{name: "listen"}
	for _, b := range l.served {
		b.changes.attach(p)
	}
	for {
		s := &listener{link: l, pubsub: l.client.SSubscribe(ctx)}
		j.report(ctx, s.run(ctx, p, &j))
		if !pause(ctx, nil, time.After(retryAfter)) {
			return
		}
	}
}

func (s *listener) run(ctx context.Context, p pump, j *job) error {
	var receiving sync.WaitGroup
	defer receiving.Wait()
	defer s.pubsub.Close()
	for _, b := range s.served {
		b.changes.take() // a new connection starts from everyone
		b.changes.done(nil)
		b.changes.put(b.everyoneWatched()...)
	}
	for _, b := range s.served {
		if err := s.pubsub.SSubscribe(ctx, b.key); err != nil {
			return err
		}
	}
	ended := make(chan error, 1)
	receiving.Go(func() { ended <- s.receive(ctx) })
	for pinged, tick := false, time.Tick(heartbeat); ; {
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case err = <-ended:
		case <-p.wake:
			err = s.subscribe(ctx)
		case <-tick:
			if pinged && s.silent.Load() == 0 {
				j.report(ctx, nil)
			}
			pinged, err = true, s.ping(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func (s *listener) ping(ctx context.Context) error {
	if s.silent.Add(1) > int64(patience/heartbeat) {
		return errors.New("redis does not answer pings")
	}
	return s.pubsub.Ping(ctx)
}

// subscribe brings the subscriptions up to date. It subscribes again for each new watcher, because it is the
// confirmation that has the record fetched: from then on nothing can be missed.
func (s *listener) subscribe(ctx context.Context) error {
	for _, b := range s.served {
		var wanted, unwanted []string
		for _, l := range b.changes.take() {
			if len(b.audience(l.rider)) > 0 {
				wanted = append(wanted, b.key+l.rider)
			} else {
				unwanted = append(unwanted, b.key+l.rider)
			}
		}
		b.changes.done(nil)
		if err := errors.Join(inChunks(ctx, s.pubsub.SSubscribe, wanted), inChunks(ctx, s.pubsub.SUnsubscribe, unwanted)); err != nil {
			return err
		}
	}
	return nil
}

func inChunks(ctx context.Context, send func(context.Context, ...string) error, channels []string) error {
	for chunk := range slices.Chunk(channels, perCall) {
		if err := send(ctx, chunk...); err != nil {
			return err
		}
	}
	return nil
}

func (s *listener) receive(ctx context.Context) error {
	for {
		message, err := s.pubsub.Receive(ctx)
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *redis.Message:
			s.heard(riderOf(m.Channel), m.Payload)
		case *redis.Pong:
			s.silent.Store(0)
		case *redis.Subscription:
			if rider := riderOf(m.Channel); m.Kind == "ssubscribe" && rider != "" {
				s.fetches.put(lookup{rider: rider})
			} else if m.Kind == "sunsubscribe" && rider == "" {
				return errors.New("a slot has moved to another server")
			}
		}
	}
}

// riderOf is "" for a bucket's own channel.
func riderOf(channel string) string {
	_, rider, _ := strings.Cut(channel, "}:")
	return rider
}

func (s *listener) heard(rider, payload string) {
	var rec record
	forgotten, err := rec.parse(payload)
	switch {
	case err != nil: // not ours
	case rider == "":
		s.bucket(forgotten).remember(forgotten, rec.spot) // so that this node never restores the position
	default:
		received.Inc()
		s.bucket(rider).show(rider, &rec)
	}
}

// fetch shows watchers the present.
func (r *Redis) fetch(ctx context.Context, riders []lookup) (failed []lookup, err error) {
	return r.read(ctx, riders, func(rider string, rec *record) { r.bucket(rider).show(rider, rec) })
}
