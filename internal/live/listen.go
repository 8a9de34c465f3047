package live

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

// keepListening subscribes to the link's riders that are watched on this node, on a new connection after any error.
func (l link) keepListening(ctx context.Context) {
	p, j := newPump(), &job{name: "listen"}
	for _, b := range l.served {
		b.changes.attach(p)
	}
	for {
		j.report(ctx, l.listen(ctx, p, j))
		if !pause(ctx, nil, time.After(retryAfter)) {
			return
		}
	}
}

func (l link) listen(ctx context.Context, p pump, j *job) error {
	for _, b := range l.served {
		b.changes.take() // a new connection starts from everyone
		b.changes.done(nil)
		b.changes.put(b.everyoneWatched()...)
	}
	s, err := l.subscriber(ctx, l.served[0].key)
	if err != nil {
		return err
	}
	var receiving sync.WaitGroup
	defer receiving.Wait()
	defer s.Close()
	ended := make(chan error, 1)
	receiving.Go(func() {
		ended <- s.receive(func(heard push) error {
			if heard[0] == "pong" {
				j.report(ctx, nil)
			}
			return l.heed(heard)
		})
	})

	for _, b := range l.served {
		err = errors.Join(err, s.send("ssubscribe", b.key))
	}
	for tick := time.Tick(heartbeat); err == nil; {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case err = <-ended:
		case <-p.wake:
			err = l.subscribe(s)
		case <-tick:
			err = s.send("ping")
		}
	}
	return err
}

// subscribe brings the subscriptions up to date. It subscribes again for each new watcher, because it is the
// confirmation that has the record fetched: from then on nothing can be missed.
func (l link) subscribe(s subscriber) error {
	for _, b := range l.served {
		channels := map[string][]string{}
		for _, changed := range b.changes.take() {
			command := "sunsubscribe"
			if len(b.audience(changed.rider)) > 0 {
				command = "ssubscribe"
			}
			channels[command] = append(channels[command], b.key+changed.rider)
		}
		b.changes.done(nil)
		for command, channels := range channels {
			for chunk := range slices.Chunk(channels, perCall) {
				if err := s.send(command, chunk...); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *Redis) heed(p push) error {
	switch kind, rider := p[0], riderOf(p[1]); {
	case kind == "smessage":
		r.heard(rider, p[2])
	case kind == "ssubscribe" && rider != "":
		r.fetches.put(lookup{rider: strings.Clone(rider)})
	case kind == "sunsubscribe" && rider == "":
		return errors.New("a slot has moved to another server")
	}
	return nil
}

// riderOf is "" for a bucket's own channel.
func riderOf(channel string) string {
	_, rider, _ := strings.Cut(channel, "}:")
	return rider
}

func (r *Redis) heard(rider, payload string) {
	var rec record
	forgotten, err := rec.parse(payload)
	switch {
	case err != nil: // not ours
	case rider == "":
		r.bucket(forgotten).remember(strings.Clone(forgotten), rec.spot) // so that this node never restores the position
	default:
		received.Inc()
		r.bucket(rider).show(rider, &rec)
	}
}

// fetch shows watchers the present.
func (r *Redis) fetch(ctx context.Context, riders []lookup) (failed []lookup, err error) {
	return r.read(ctx, riders, func(rider string, rec *record) { r.bucket(rider).show(rider, rec) })
}
