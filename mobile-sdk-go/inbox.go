package tiffin

import (
	"encoding/json"
	"maps"
	"slices"
)

// A Stop is the "pickup" or the "dropoff" of an order.
type Stop struct {
	Type  string  `json:"type"`
	Order string  `json:"order"`
	Lat   float64 `json:"lat"`
	Lon   float64 `json:"lon"`
}

// A Trip is the orders that a rider carries, and the stops that are left, in sequence.
type Trip struct {
	orders []*Order
	stops  []*Stop
}

// OrderCount is 0 for a rider with nothing to carry.
func (t *Trip) OrderCount() int { return len(t.orders) }

// Order is nil unless index is from 0 to OrderCount-1.
func (t *Trip) Order(index int) *Order { return element(t.orders, index) }

// StopCount is how many stops are left.
func (t *Trip) StopCount() int { return len(t.stops) }

// Stop is nil unless index is from 0 to StopCount-1.
func (t *Trip) Stop(index int) *Stop { return element(t.stops, index) }

// An Offer is work that the rider may accept until it expires. Its times are by the server's clock: see Rider.ServerTime.
type Offer struct {
	ID         string `json:"id"`
	ExpiresAt  int64  `json:"expires_at"`
	Restaurant string `json:"restaurant"`
	// SetOffAt is when to leave for the restaurant, PickupAt when to have the food, and DoneAt the last drop-off.
	SetOffAt int64 `json:"set_off_at"`
	PickupAt int64 `json:"pickup_at"`
	DoneAt   int64 `json:"done_at"`
	// JSON is the whole message, with any fields that this SDK does not know.
	JSON string `json:"-"`

	orders []string
	stops  []*Stop
}

// OrderCount is how many orders are offered together.
func (o *Offer) OrderCount() int { return len(o.orders) }

// OrderID is empty unless index is from 0 to OrderCount-1.
func (o *Offer) OrderID(index int) string { return element(o.orders, index) }

// StopCount is how many stops the rider would have, with those of any order that they carry already.
func (o *Offer) StopCount() int { return len(o.stops) }

// Stop is nil unless index is from 0 to StopCount-1.
func (o *Offer) Stop(index int) *Stop { return element(o.stops, index) }

// A Notice is other news for the rider.
type Notice struct {
	// Code is stable, such as offer_expired, offer_withdrawn or move. Text says it in words.
	Code string `json:"code"`
	Text string `json:"text"`
	// Offer is the id of the offer that it is about, if any. To is where a move suggests going, or nil.
	Offer string `json:"offer"`
	To    *Place `json:"to"`
	// JSON is the whole message, with any fields that this SDK does not know.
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

func stopsOf(payload []byte) []*Stop {
	return slices.DeleteFunc(decode[struct{ Stops []*Stop }](payload).Stops, func(s *Stop) bool { return s == nil })
}

func (r *Rider) receive(_ string, payload []byte) {
	switch typeOf(payload) {
	case "rate":
		r.app.post(func() { r.tellRate(decode[rate](payload)) })
	case "trip":
		trip := &Trip{stops: stopsOf(payload)}
		for _, order := range decode[struct{ Orders []json.RawMessage }](payload).Orders {
			trip.orders = append(trip.orders, decodeOrder(order))
		}
		r.app.post(func() { r.listener.OnTrip(trip) })
	case "offer":
		offer := decode[Offer](payload)
		offer.JSON, offer.stops, offer.orders = string(payload), stopsOf(payload), decode[struct{ Orders []string }](payload).Orders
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
