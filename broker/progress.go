package broker

import "tiffin/internal/wire"

// Estimated shows new ETAs to their orders' subscribers.
func (b *Broker) Estimated(estimates []wire.Estimate) {
	for _, e := range estimates {
		for _, sub := range b.hub.subscribers(topic{orderTopic, e.Order}) {
			sub.mu.Lock()
			sub.estimate = e
			sub.showEstimate()
			sub.mu.Unlock()
		}
	}
}

// showEstimate sends the latest estimate once the state that it was made for has been shown. A later state has its own.
func (sub *subscription) showEstimate() {
	v, started := sub.view.(*orderView)
	if e := sub.estimate; started && !sub.cancelled && e.Version == v.version && e.ETA != v.eta {
		v.eta = e.ETA
		sub.publishJSON(struct {
			Type string `json:"type"`
			ETA  int64  `json:"eta"`
		}{"eta", e.ETA})
	}
}

// arrive tells of an arrival once, whichever change brings the news of it, unless the order has moved on since.
func (v *orderView) arrive(news wire.Order) {
	if v.leg.EndedBy(news) && news.NearAt > v.nearAt {
		v.nearAt = news.NearAt
		v.sub.publishJSON(struct {
			Type string   `json:"type"`
			Near wire.End `json:"near"`
			At   int64    `json:"at"`
		}{"arrival", news.Near, news.NearAt})
	}
}
