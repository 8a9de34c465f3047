package broker

import (
	"slices"
	"sync"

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

// subscribers returns a copy, so that they can be told with the hub unlocked.
func (h *hub) subscribers(topics ...topic) (subs []*subscription) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range topics {
		subs = append(subs, h.subscriptions[t]...)
	}
	return subs
}

// Changed shows a change to its subscribers. Changes may come twice, and in any order.
// By the time it returns, any right that the change ended has ended.
func (b *Broker) Changed(change wire.Change) {
	for _, sub := range b.hub.subscribers(topicsOf(change)...) {
		sub.changed(*change.Order)
	}
}
