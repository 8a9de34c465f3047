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

// Changed shows a change to its subscribers. Changes may come twice, and in any order.
// By the time it returns, any right that the change ended has ended.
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
