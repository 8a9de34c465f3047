package tiffin

import (
	"encoding/json"
	"maps"
)

// A Trip is the orders that a rider carries, in the order they got them.
type Trip struct{ orders []*Order }

// OrderCount is 0 for a rider with nothing to carry.
func (t *Trip) OrderCount() int { return len(t.orders) }

// Order is nil unless index is from 0 to OrderCount-1.
func (t *Trip) Order(index int) *Order { return element(t.orders, index) }

// An Offer is work that the rider may accept until it expires.
type Offer struct {
	ID string `json:"id"`
	// ExpiresAt is by the server's clock: see Rider.ServerTime.
	ExpiresAt int64 `json:"expires_at"`
	// JSON is the whole message, with any fields that this SDK does not know.
	JSON string `json:"-"`

	orders []string
}

// OrderCount is how many orders are offered together.
func (o *Offer) OrderCount() int { return len(o.orders) }

// OrderID is empty unless index is from 0 to OrderCount-1.
func (o *Offer) OrderID(index int) string { return element(o.orders, index) }

// A Notice is other news for the rider.
type Notice struct {
	// JSON is the whole message.
	JSON string `json:"-"`
}

func element[T any](list []T, i int) (e T) {
	if 0 <= i && i < len(list) {
		return list[i]
	}
	return e
}

// decode reads what it can. A newer server may have changed a field that this SDK knows, and the rest is still good.
func decode[T any](payload []byte) *T {
	v := new(T)
	_ = json.Unmarshal(payload, v)
	return v
}

func typeOf(payload []byte) string { return decode[struct{ Type string }](payload).Type }

func (r *Rider) receive(_ string, payload []byte) {
	switch typeOf(payload) {
	case "rate":
		rate := decode[struct {
			Interval int64 `json:"interval_ms"`
			Activity string
		}](payload)
		r.app.post(func() { r.listener.OnRate(rate.Interval, rate.Activity) })
	case "trip":
		trip := new(Trip)
		for _, order := range decode[struct{ Orders []json.RawMessage }](payload).Orders {
			trip.orders = append(trip.orders, decodeOrder(order))
		}
		r.app.post(func() { r.listener.OnTrip(trip) })
	case "offer":
		offer := decode[Offer](payload)
		offer.JSON, offer.orders = string(payload), decode[struct{ Orders []string }](payload).Orders
		if _, heard := r.offers[offer.ID]; !heard { // each new connection repeats it
			const longAgo = 60_000
			maps.DeleteFunc(r.offers, func(_ string, expires int64) bool { return expires < r.ServerTime()-longAgo })
			r.offers[offer.ID] = offer.ExpiresAt
			r.app.post(func() { r.listener.OnOffer(offer) })
		}
	case "notice":
		notice := decode[Notice](payload)
		notice.JSON = string(payload)
		r.app.post(func() { r.listener.OnNotice(notice) })
	}
}
