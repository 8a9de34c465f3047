package link

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

// ErrDenied is the server's last word on a topic.
var ErrDenied = errors.New("the server denied it")

// A Session is one logged-in connection. A call that gets no answer in time ends it.
type Session struct {
	Context context.Context // ends with the session
	End     context.CancelCauseFunc
	Offset  int64 // the server's time minus steady time
	Largest int   // the bytes that the server takes in one packet

	link   *Link
	route  route
	token  string
	client *paho.Client // nil unless it logged in
	socket *socket
	began  time.Time

	serverTime, asked, answered int64

	aliased      bool
	acknowledged atomic.Bool
}

// Publish sends to the one topic that a session publishes to, and waits for the acknowledgement. One call at a time.
func (s *Session) Publish(topic string, payload []byte, user paho.UserProperties) (*paho.PublishResponseProperties, error) {
	p := &paho.Publish{QoS: 1, Payload: payload, Properties: &paho.PublishProperties{TopicAlias: new(uint16(1)), User: user}}
	if !s.aliased {
		p.Topic, s.aliased = topic, true
	}
	ack, err := s.client.Publish(s.Context, p)
	switch {
	case err == nil:
		s.acknowledged.Store(true)
		return ack.Properties, nil
	case ack != nil && ack.ReasonCode == packets.PubackNotAuthorized:
		return nil, fmt.Errorf("%w: it may not publish to %s", ErrToken, topic)
	}
	return nil, s.lost(err)
}

// Subscribe tries until the server grants the topic or denies it, or the session ends.
func (s *Session) Subscribe(topic string) error {
	for backoff := (Backoff{}); ; {
		ack, err := s.client.Subscribe(s.Context, &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: topic}}})
		switch {
		case err == nil:
			return nil
		case ack == nil:
			return s.lost(err)
		case ack.Reasons[0] != packets.SubackUnspecifiederror: // which is a store that is away
			return fmt.Errorf("%w: %s", ErrDenied, ack.Properties.ReasonString)
		case !backoff.Wait(s.Context):
			return context.Cause(s.Context)
		}
	}
}

// Unsubscribe ends a subscription.
func (s *Session) Unsubscribe(topic string) error {
	if ack, err := s.client.Unsubscribe(s.Context, &paho.Unsubscribe{Topics: []string{topic}}); ack == nil {
		return s.lost(err)
	}
	return nil
}

// lost ends the session, and returns the cause. If the connection broke, that is what paho is about to report.
func (s *Session) lost(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the link is dead: no answer in %v", patience)
	} else {
		select {
		case <-s.Context.Done():
		case <-time.After(100 * time.Millisecond):
		}
	}
	s.End(err)
	return context.Cause(s.Context)
}

// worked tells a session that did its job from one that a troubled server took and dropped. The API may refuse a
// token that MQTT takes, as behind a proxy that drops the header, and each new session asks the app for another.
func (s *Session) worked() bool {
	return s.acknowledged.Load() && !errors.Is(context.Cause(s.Context), ErrToken) || time.Since(s.began) > patience
}

func (s *Session) close() {
	s.End(nil)
	if s.client != nil {
		giveUp := time.AfterFunc(100*time.Millisecond, func() { s.socket.Close() })
		defer giveUp.Stop()
		_ = s.client.Disconnect(&paho.Disconnect{}) // a courtesy; it also waits for the last call of Receive
	}
}
