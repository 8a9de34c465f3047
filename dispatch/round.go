package dispatch

import (
	"context"
	"crypto/rand"
	"math"
	"slices"
	"time"

	"tiffin/dispatch/planner"
	"tiffin/internal/database"
	"tiffin/internal/lease"
	"tiffin/internal/wire"
)

// A round is one plan for one region, and what is done about it.
type round struct {
	*Dispatcher
	*survey
	region

	known    *background
	searches []*search // one for each order
}

func (r *round) play(ctx context.Context, l lease.Lease) (err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	if r.known, err = r.background(); err != nil {
		return err
	}
	snapshot, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	plan := planner.Plan(snapshot, travel{r.plane, r.Roads}, r.Params)
	if err := r.makeOffers(ctx, l, plan); err != nil {
		return err
	}
	if err := r.noteSnags(ctx, l, plan); err != nil {
		return err
	}
	r.Advise(ctx, r.moves(snapshot, plan))
	roundSeconds.Observe(r.Orders.Now().Sub(r.began).Seconds())
	return nil
}

func (r *round) makeOffers(ctx context.Context, l lease.Lease, plan planner.Result) error {
	orders := make(map[string]wire.Order, len(r.orders))
	for _, o := range r.orders {
		orders[o.ID] = o
	}
	due := slices.DeleteFunc(slices.Clone(plan.Trips), func(t planner.Trip) bool { return !t.Due })
	for trips := range slices.Chunk(due, perWrite) {
		offers, reasons := make([]record, len(trips)), make([]planner.Explanation, len(trips))
		for i, trip := range trips {
			offers[i], reasons[i] = r.draft(trip, orders), plan.Explain(trip)
		}
		if err := l.Write(ctx, func(tx database.Tx) (err error) {
			now := r.Orders.Now()
			for i := 0; err == nil && i < len(offers); i++ {
				offers[i].madeAt, offers[i].ExpiresAt = now.UnixMilli(), now.Add(r.OfferFor).UnixMilli()
				err = r.insertOffer(ctx, tx, offers[i], reasons[i])
			}
			return err
		}); err != nil {
			return err
		}
		offersMade.Add(float64(len(offers)))
		r.opened(ctx, offers)
	}
	return nil
}

// draft turns a trip into an offer, all but its times.
func (r *round) draft(trip planner.Trip, waiting map[string]wire.Order) record {
	offer := record{rider: trip.Rider, outcome: open, From: map[string]string{}, Carrying: map[string]bool{}}
	offer.ID, offer.SetOffAt, offer.PickupAt = rand.Text(), trip.SetOff.UnixMilli(), trip.Pickup.UnixMilli()
	offer.Trip = offer.ID
	carried := r.known.carried[trip.Rider]
	for _, o := range carried {
		offer.Carrying[o.ID] = o.State == wire.PickedUp
	}
	var bag []wire.Order
	for i, stop := range trip.Stops {
		o := waiting[stop.Order]
		if stop.Held {
			o = carried[slices.IndexFunc(carried, func(c wire.Order) bool { return c.ID == stop.Order })]
			offer.Trip = o.Trip
		} else if offer.Orders = append(offer.Orders, o.ID); o.Rider != "" {
			offer.From[o.ID] = o.Rider
		}
		offer.Restaurant, offer.DoneAt = o.Restaurant, stop.Dropoff.Add(time.Minute).Truncate(time.Minute).UnixMilli()
		bag = append(bag, wire.Order{ID: o.ID, Trip: offer.ID, Stop: i, Pickup: o.Pickup, Dropoff: blurred(o.Dropoff)})
	}
	offer.Stops = wire.Stops(bag)
	return offer
}

// blurred is near enough to judge a trip by, for a rider who may never have the right to know the door. A smaller square
// may hold only one house, and the exact time of the ride would single one out, so that is rounded too.
func blurred(p wire.Place) wire.Place {
	return wire.Place{Lat: math.Round(p.Lat*200) / 200, Lon: math.Round(p.Lon*200) / 200}
}
