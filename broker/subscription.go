package broker

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/internal/wire"
)

// A hub knows who subscribes to each topic.
type hub struct {
	mu            sync.Mutex
	subscriptions map[topic][]*subscription
}

func (h *hub) add(sub *subscription) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscriptions[sub.topic] = append(h.subscriptions[sub.topic], sub)
	subscriptions.Inc()
}

func (h *hub) remove(sub *subscription) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if rest := slices.DeleteFunc(h.subscriptions[sub.topic], func(other *subscription) bool { return other == sub }); len(rest) > 0 {
		h.subscriptions[sub.topic] = rest
	} else {
		delete(h.subscriptions, sub.topic)
	}
	subscriptions.Dec()
}

// Changed shows a change to its subscribers. By the time it returns, any right that the change ended has ended.
func (b *Broker) Changed(change wire.Change) {
	var subs []*subscription
	b.hub.mu.Lock()
	for _, t := range topicsOf(change) {
		subs = append(subs, b.hub.subscriptions[t]...)
	}
	b.hub.mu.Unlock()
	for _, sub := range subs {
		sub.changed(*change.Order)
	}
}

// A view turns orders into what one subscriber is sent. Its methods are called one at a time.
type view interface {
	// show takes the snapshot, and then each change, which may be older than what it has seen. It returns false when
	// there will never be more to show.
	show(orders ...wire.Order) (more bool)
	stop()
}

// A subscription is one session's interest in one topic.
type subscription struct {
	session    *session
	name       string
	identifier []int // MQTT 5's, if the client gave one
	topic      topic

	mu        sync.Mutex
	view      view         // nil until it starts
	missed    []wire.Order // changes that came before then
	cancelled bool
}

func (sub *subscription) start(snapshot []wire.Order) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if sub.cancelled {
		return
	}
	// Only each order's latest version is shown: an earlier one could grant a right that has ended since.
	present := slices.Concat(snapshot, sub.missed)
	slices.SortFunc(present, func(a, b wire.Order) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(b.Version, a.Version)) })
	present = slices.CompactFunc(present, func(a, b wire.Order) bool { return a.ID == b.ID })
	if sub.view, sub.missed = sub.topic.kind.view(sub), nil; !sub.view.show(present...) {
		sub.cancelLocked()
	}
}

func (sub *subscription) changed(o wire.Order) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	switch {
	case sub.cancelled:
	case sub.view == nil:
		sub.missed = append(sub.missed, o)
	case !sub.view.show(o):
		sub.cancelLocked()
	}
}

func (sub *subscription) cancel() {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if !sub.cancelled {
		sub.cancelLocked()
	}
}

func (sub *subscription) cancelLocked() {
	if sub.cancelled = true; sub.view != nil {
		sub.view.stop()
	}
	s := sub.session
	s.broker.hub.remove(sub)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscriptions[sub.name] == sub {
		delete(s.subscriptions, sub.name)
	}
}

func (sub *subscription) publish(payload []byte) {
	pk := packetOf(packets.Publish, 0)
	pk.TopicName, pk.Payload, pk.Properties.SubscriptionIdentifier = sub.name, payload, sub.identifier
	sub.session.deliver(&pk)
}

func (sub *subscription) publishJSON(message any) {
	payload, _ := json.Marshal(message) // our own types, with no NaN in them
	sub.publish(payload)
}

// publishState sends an order as the subscriber may see it.
func (sub *subscription) publishState(o wire.Order) {
	sub.publishJSON(struct {
		Type string `json:"type"`
		wire.Order
	}{"state", sub.session.broker.Links.Show(sub.session.who, o)})
}
