// Package peers lets a node tell, or ask, whichever other nodes are listening, through Redis. Nothing is kept for one
// that is not, so what must arrive also needs a slower, surer way.
package peers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	patience = 2 * time.Second // for a node that Redis counts as listening, but which may have frozen
	quiet    = 3 * time.Second // after which the link to Redis is tested
)

// A Bus reaches the other nodes. A nil Bus is that of a node that is alone.
type Bus struct {
	redis   redis.UniversalClient
	channel string // heard by all; with a node's name after it, by that node
	name    string

	handlers map[string]func(json.RawMessage) any
	mu       sync.Mutex
	asked    map[string]chan json.RawMessage
}

type envelope struct {
	From    string          `json:"from"`
	Subject string          `json:"subject,omitempty"` // none in an answer
	Asking  string          `json:"asking,omitempty"`  // ties answers to their question
	Body    json.RawMessage `json:"body"`
}

// New makes a bus among the nodes that use the same Redis database.
func New(client redis.UniversalClient) *Bus {
	var database int // channels are common to all of a server's
	if single, ok := client.(*redis.Client); ok {
		database = single.Options().DB
	}
	return &Bus{
		redis: client, channel: "tiffin:v1:{peers}:" + strconv.Itoa(database), name: rand.Text(),
		handlers: map[string]func(json.RawMessage) any{}, asked: map[string]chan json.RawMessage{},
	}
}

// A Subject is one kind of message, Q, and its answer, A.
type Subject[Q, A any] struct {
	bus    *Bus
	name   string
	handle func(Q) A
}

// Handle names a subject, and what each node does with it, which must not block. Call it before Start.
func (b *Bus) Handle[Q, A any](name string, handle func(Q) A) Subject[Q, A] {
	if b != nil {
		b.handlers[name] = func(body json.RawMessage) any {
			var q Q
			if json.Unmarshal(body, &q) != nil {
				return nil
			}
			return handle(q)
		}
	}
	return Subject[Q, A]{b, name, handle}
}

// Tell handles q here, and sends it to the others.
func (s Subject[Q, A]) Tell(ctx context.Context, q Q) error {
	if s.handle(q); s.bus == nil {
		return nil
	}
	_, err := s.bus.send(ctx, s.bus.channel, envelope{Subject: s.name}, q)
	return err
}

// Ask returns this node's answer and then the others', once they have all handled q or have had long enough to.
func (s Subject[Q, A]) Ask(ctx context.Context, q Q) ([]A, error) {
	answers := []A{s.handle(q)}
	b := s.bus
	if b == nil {
		return answers, nil
	}
	const mostNodes = 256
	asking, replies := rand.Text(), make(chan json.RawMessage, mostNodes)
	b.mu.Lock()
	b.asked[asking] = replies
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.asked, asking)
	}()
	listening, err := b.send(ctx, b.channel, envelope{Subject: s.name, Asking: asking}, q)
	for timeout := time.After(patience); listening > 0; listening-- {
		select {
		case body := <-replies:
			var a *A
			if json.Unmarshal(body, &a) == nil && a != nil {
				answers = append(answers, *a)
			}
		case <-timeout:
			return answers, nil
		case <-ctx.Done():
			return answers, ctx.Err()
		}
	}
	return answers, err
}

func (b *Bus) send(ctx context.Context, channel string, e envelope, body any) (listening int64, err error) {
	if e.Body, err = json.Marshal(body); err != nil {
		return 0, err
	}
	e.From = b.name
	text, _ := json.Marshal(e)
	return b.redis.SPublish(ctx, channel, text).Result()
}

// Start listens until ctx ends, and returns once it first does. wait returns when it has stopped.
func (b *Bus) Start(ctx context.Context) (wait func()) {
	var running sync.WaitGroup
	listening := make(chan struct{})
	began := sync.OnceFunc(func() { close(listening) })
	running.Go(func() {
		for ctx.Err() == nil {
			b.listen(ctx, began)
			began()
			time.Sleep(100 * time.Millisecond)
		}
	})
	<-listening
	return running.Wait
}

// listen returns when the subscription fails in any way: a new one finds the channel wherever it has moved to.
func (b *Bus) listen(ctx context.Context, began func()) {
	subscription := b.redis.SSubscribe(ctx, b.channel, b.channel+":"+b.name)
	defer subscription.Close()
	defer context.AfterFunc(ctx, func() { subscription.Close() })()
	for pinged := false; ; {
		received, err := subscription.ReceiveTimeout(ctx, quiet)
		if errors.Is(err, os.ErrDeadlineExceeded) && !pinged && subscription.Ping(ctx) == nil {
			pinged = true
			continue
		}
		pinged = false
		switch m := received.(type) {
		case *redis.Message:
			b.receive(ctx, m.Payload)
		case *redis.Subscription:
			if m.Kind != "ssubscribe" {
				return
			}
			began()
		}
		if err != nil {
			_ = b.redis.Exists(ctx, b.channel) // makes a cluster client look up where the slot is now
			return
		}
	}
}

func (b *Bus) receive(ctx context.Context, text string) {
	var e envelope
	if json.Unmarshal([]byte(text), &e) != nil {
		return
	}
	if e.Subject == "" || e.From == b.name { // a node's own question comes back too, and counts as an empty answer
		if e.Subject != "" {
			e.Body = nil
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		select {
		case b.asked[e.Asking] <- e.Body:
		default:
		}
		return
	}
	var answer any
	if handle := b.handlers[e.Subject]; handle != nil {
		answer = handle(e.Body)
	}
	if e.Asking != "" {
		go func() { _, _ = b.send(ctx, b.channel+":"+e.From, envelope{Asking: e.Asking}, answer) }() // the asker's wait has an end
	}
}
