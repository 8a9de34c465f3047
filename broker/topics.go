package broker

import (
	"context"
	"strings"

	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// A topic is one that can be subscribed to. There are no others: no wildcards, no $SYS and no shared subscriptions.
type topic struct {
	kind *topicKind
	id   string
}

// A topicKind says how a topic is named, who may read it and what they are shown.
type topicKind struct {
	prefix, suffix string
	valid          func(id string) bool
	snapshot       func(ctx context.Context, b *Broker, id string) ([]wire.Order, error)
	// allows is asked before the snapshot is read, with none, and again after.
	allows func(who auth.Identity, id string, snapshot []wire.Order) bool
	view   func(sub *subscription) view
}

var (
	orderTopic = &topicKind{
		prefix: "orders/", valid: wire.ValidID,
		snapshot: func(ctx context.Context, b *Broker, id string) ([]wire.Order, error) {
			o, err := b.Orders.Order(ctx, id)
			return []wire.Order{o}, err
		},
		allows: func(who auth.Identity, _ string, snapshot []wire.Order) bool {
			return snapshot == nil || snapshot[0].Version > 0 && who.Sees(snapshot[0])
		},
		view: func(sub *subscription) view { return &orderView{sub: sub} },
	}
	riderInbox = &topicKind{
		prefix: "riders/", suffix: "/inbox", valid: wire.ValidID, allows: ownedBy(auth.Rider),
		snapshot: func(ctx context.Context, b *Broker, id string) ([]wire.Order, error) {
			if _, err := b.Ingest.Load(ctx, id); err != nil { // the rate depends on their shift and position
				return nil, err
			}
			return b.Orders.CarriedBy(ctx, id)
		},
		view: func(sub *subscription) view { return &tripView{sub: sub} },
	}
	restaurantInbox = &topicKind{
		prefix: "restaurants/", suffix: "/inbox", valid: wire.ValidID, allows: ownedBy(auth.Restaurant),
		snapshot: func(ctx context.Context, b *Broker, id string) ([]wire.Order, error) {
			return b.Orders.CookedBy(ctx, id)
		},
		view: func(sub *subscription) view { return &kitchenView{sub: sub, shown: map[string]kitchenMark{}} },
	}
	mapCell = &topicKind{
		prefix: "map/", valid: func(id string) bool { _, ok := wire.ParseCell(id); return ok },
		snapshot: func(context.Context, *Broker, string) ([]wire.Order, error) { return nil, nil },
		allows:   func(who auth.Identity, _ string, _ []wire.Order) bool { return who.IsStaff() },
		view:     func(sub *subscription) view { return sourceView{sub.session.broker.Cells(sub.topic.id, sub)} },
	}
)

func ownedBy(role auth.Role) func(auth.Identity, string, []wire.Order) bool {
	return func(who auth.Identity, id string, _ []wire.Order) bool { return who.ActsFor(role, id) }
}

func parseTopic(name string) (topic, bool) {
	for _, kind := range []*topicKind{orderTopic, riderInbox, restaurantInbox, mapCell} {
		if id, ok := between(name, kind.prefix, kind.suffix); ok && kind.valid(id) {
			return topic{kind, id}, true
		}
	}
	return topic{}, false
}

func between(s, prefix, suffix string) (string, bool) {
	s, hasPrefix := strings.CutPrefix(s, prefix)
	s, hasSuffix := strings.CutSuffix(s, suffix)
	return s, hasPrefix && hasSuffix
}

// topicsOf lists the topics on which a change may show.
func topicsOf(change wire.Change) []topic {
	if change.Order == nil {
		return nil
	}
	topics := []topic{{orderTopic, change.Order.ID}, {restaurantInbox, change.Order.Restaurant}}
	for _, rider := range change.Riders {
		topics = append(topics, topic{riderInbox, rider.ID})
	}
	return topics
}
