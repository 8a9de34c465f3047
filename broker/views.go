package broker

import (
	"cmp"
	"slices"

	"tiffin/ingest"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// An orderView shows an order's states, and its rider's positions for as long as they have it.
type orderView struct {
	sub      *subscription
	version  int64 // of the order, as last shown
	eta      int64
	leg      wire.Leg
	nearAt   int64     // of the last arrival shown
	follower *follower // nil while nobody carries the order
	shownTo  int64     // the ts of the last position shown, of any rider
}

func (v *orderView) show(orders ...wire.Order) bool {
	o := orders[0]
	if o.Version <= v.version {
		v.arrive(o)
		return true
	}
	if v.version == 0 {
		v.nearAt = o.NearAt // the snapshot says so, and it is no news
	}
	v.version, v.eta, v.leg = o.Version, o.ETA, o.Leg()
	// Positions stop before the state that ends them is sent, and start after the one that begins them.
	if v.follower != nil && (v.follower.rider != o.Carrier() || v.follower.until != o.ShownUntil()) {
		v.stop()
	}
	if !v.sub.session.who.Sees(o) {
		return false
	}
	v.sub.publishState(o)
	v.arrive(o)
	if v.follower == nil && o.Carrier() != "" {
		v.follower = follow(v.sub, o.Carrier(), max(v.shownTo, o.ShownFrom()), o.ShownUntil())
	}
	return o.State.Open()
}

func (*orderView) knows(string) bool { return true }

func (v *orderView) stop() {
	if v.follower != nil {
		v.shownTo, v.follower = max(v.shownTo, v.follower.stop()), nil
	}
}

// A tripView shows a rider all the orders that they carry, whenever any of that changes. It also brings their
// rate and their offers.
type tripView struct {
	sub        *subscription
	carried    []wire.Order // nil until the first is sent
	pacer      *ingest.Pacer
	stopOffers func()
}

func (v *tripView) show(orders ...wire.Order) bool {
	changed := v.carried == nil
	carried := append([]wire.Order{}, v.carried...)
	for _, o := range orders {
		if i := slices.IndexFunc(carried, func(c wire.Order) bool { return c.ID == o.ID }); i >= 0 {
			if o.Version <= carried[i].Version {
				continue
			}
			carried, changed = slices.Delete(carried, i, i+1), true
		}
		if o.Carrier() == v.sub.topic.id {
			carried, changed = append(carried, v.sub.session.broker.Links.Show(auth.Identity{Role: auth.Rider}, o)), true
		}
	}
	if v.carried = carried; changed {
		slices.SortFunc(carried, func(a, b wire.Order) int {
			return cmp.Or(cmp.Compare(a.AssignedAt, b.AssignedAt), cmp.Compare(a.ID, b.ID))
		})
		v.sub.publishJSON(struct {
			Type   string       `json:"type"`
			Orders []wire.Order `json:"orders"`
			Stops  []wire.Stop  `json:"stops"`
		}{"trip", carried, wire.Stops(carried)})
	}
	if b, rider := v.sub.session.broker, v.sub.topic.id; v.pacer == nil {
		v.pacer = b.Ingest.Loaded(rider).Pace(carried, v.sub) // the snapshot loaded it
		v.stopOffers = b.Offers(rider, v.sub)
	} else {
		v.pacer.Carry(carried)
	}
	return true
}

func (v *tripView) knows(order string) bool {
	return slices.ContainsFunc(v.carried, func(o wire.Order) bool { return o.ID == order })
}

func (v *tripView) stop() {
	v.pacer.Stop()
	v.stopOffers()
}

// A kitchenView shows a restaurant each state of its open orders, and the one that ends each. A reminder shows
// the same state again.
type kitchenView struct {
	sub   *subscription
	shown map[string]kitchenMark // the open orders
}

type kitchenMark struct{ version, remindedAt int64 }

func (v *kitchenView) show(orders ...wire.Order) bool {
	for _, o := range orders {
		last := v.shown[o.ID]
		news := o.Version > last.version || o.Version == last.version && o.RemindedAt > last.remindedAt
		if !news || o.Unpaid() || !o.State.Open() && !v.knows(o.ID) {
			continue
		}
		v.sub.publishState(o)
		if v.shown[o.ID] = (kitchenMark{o.Version, o.RemindedAt}); !o.State.Open() {
			delete(v.shown, o.ID)
		}
	}
	return true
}

func (v *kitchenView) knows(order string) bool { return v.shown[order].version > 0 }

func (*kitchenView) stop() {}

// A sourceView is a topic that has nothing to do with orders, and is written by a wire.Source.
type sourceView struct{ unsubscribe func() }

func (sourceView) show(...wire.Order) bool { return true }
func (sourceView) knows(string) bool       { return true }
func (v sourceView) stop()                 { v.unsubscribe() }
