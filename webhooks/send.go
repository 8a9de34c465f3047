package webhooks

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"tiffin/internal/database"
	"tiffin/internal/periodic"
)

const (
	parallel     = 128
	tryFor       = 24 * time.Hour
	longestWait  = 4 * time.Hour
	storeTimeout = 10 * time.Second
	idleTurn     = 100 * time.Millisecond
	busyTurn     = 20 * time.Millisecond // which keeps the sender to 50 commits a second
	// A failure keeps its place this long, so a backend that is down costs at most 128 tries, and writes, a second.
	failureRest = time.Second
)

// A message is a row of the queue, and what came of its latest try.
type message struct {
	id, kind, subject string
	data              []byte
	at, since, due    int64
	tries             int
	err               error
}

// A sender has one event of a subject under way at a time, so that they keep their order while none fails.
type sender struct {
	*Queue
	to      *Endpoint
	rest    time.Duration
	busy    map[string]bool
	posting sync.WaitGroup
	done    chan message
	unsaved []message
	logs    rate.Sometimes
}

func (q *Queue) sender(to *Endpoint, rest time.Duration) *sender {
	return &sender{Queue: q, to: to, rest: rest, busy: map[string]bool{}, done: make(chan message, parallel), logs: rate.Sometimes{Interval: time.Minute}}
}

// Run sends events until ctx ends. If two nodes do so at once, events are only sent twice.
func (q *Queue) Run(ctx context.Context, to *Endpoint) {
	s := q.sender(to, failureRest)
	var trouble periodic.Trouble
	for ctx.Err() == nil {
		if trouble.Report(ctx, "cannot work through the webhooks' queue", s.turn(ctx)) || len(s.busy) == 0 {
			sleep(ctx, idleTurn)
		} else {
			sleep(ctx, busyTurn)
		}
	}
	s.posting.Wait()
	_ = s.save(context.WithoutCancel(ctx)) // or else they are sent again
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// turn stores what came of the tries that have ended, and starts as many more as there is room for.
func (s *sender) turn(ctx context.Context) error {
	if err := s.save(ctx); err != nil || len(s.busy) == parallel {
		return err
	}
	reading, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := database.Each(reading, s.DB, func(row database.Row) error {
		var m message
		if err := row.Scan(&m.id, &m.kind, &m.subject, &m.data, &m.at, &m.since, &m.tries); err != nil || s.busy[m.subject] {
			return err
		}
		s.busy[m.subject] = true
		if s.posting.Go(func() { s.try(ctx, m) }); len(s.busy) == parallel {
			return errFull
		}
		return nil
	}, `SELECT id, type, subject, data, at, since, tries FROM webhooks WHERE due > 0 AND due <= $1 ORDER BY due, id LIMIT $2`, s.Now().UnixMilli(), 4*parallel)
	if errors.Is(err, errFull) {
		return nil
	}
	return err
}

var errFull = errors.New("there is no room for more")

func (s *sender) try(ctx context.Context, m message) {
	start := time.Now()
	wait, err := s.to.post(ctx, m)
	if err != nil && ctx.Err() != nil {
		s.done <- message{subject: m.subject} // being cut short is no try
		return
	}
	tries.WithLabelValues(map[bool]string{true: "taken", false: "failed"}[err == nil]).Observe(time.Since(start).Seconds())
	if m.err = err; err != nil {
		m.tries++
		if now := s.Now(); now.Sub(time.UnixMilli(m.since)) < tryFor {
			m.due = now.Add(min(max(backoff(m.tries), wait), longestWait)).UnixMilli()
		}
		sleep(ctx, s.rest-time.Since(start))
	}
	s.done <- m
}

// backoff is 5 s after the first try and three times as long after each, less up to a fifth.
func backoff(tries int) time.Duration {
	wait := 5 * time.Second
	for ; tries > 1 && wait < longestWait; tries-- {
		wait = min(3*wait, longestWait)
	}
	return wait - rand.N(wait/5)
}
