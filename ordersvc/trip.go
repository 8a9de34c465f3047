package ordersvc

import (
	"context"
	"fmt"
	"slices"

	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// dispatcher stands in the timeline for the moves that no caller made.
var dispatcher = auth.Identity{Role: "dispatch", ID: "dispatch"}

// A Trip is one bag for one rider.
type Trip struct {
	ID, Rider string
	Orders    []string // in drop-off sequence
}

// Facts are a rider, and by id all their orders and some others.
type Facts struct {
	Rider  wire.Rider
	Orders map[string]wire.Order
}

// Facts reads a rider, all that they carry, and some more orders.
func (s *Service) Facts(ctx context.Context, rider string, orders []string) (Facts, error) {
	found, err := getOrders(ctx, s.db, orders)
	if err != nil {
		return Facts{}, err
	}
	return factsOf(ctx, s.db, rider, found)
}

func factsOf(ctx context.Context, q database.Querier, id string, orders map[string]wire.Order) (Facts, error) {
	rider, err := getRider(ctx, q, id)
	if err != nil {
		return Facts{}, err
	}
	carried, err := carriedBy(ctx, q, id)
	for _, o := range carried {
		orders[o.ID] = o
	}
	return Facts{rider, orders}, err
}

// Give locks a trip's orders and riders, and asks decide, in the same transaction, which of the orders the rider is to
// get. If that is any, the rider must have the rest already, which take their new places in the sequence.
func (s *Service) Give(ctx context.Context, trip Trip, decide func(database.Tx, Facts) ([]string, error)) error {
	return s.Transact(ctx, trip.Orders, func(tx database.Tx) error {
		orders, err := getOrders(ctx, tx, trip.Orders)
		if err != nil {
			return err
		}
		riders := []subject{riderSubject(trip.Rider)}
		for _, o := range orders {
			if o.Rider != "" {
				riders = append(riders, riderSubject(o.Rider))
			}
		}
		if err := lock(ctx, tx, riders); err != nil {
			return err
		}
		facts, err := factsOf(ctx, tx, trip.Rider, orders)
		if err != nil {
			return err
		}
		given, err := decide(tx, facts)
		if err != nil || len(given) == 0 {
			return err
		}
		return s.saveTrip(ctx, tx, trip, orders, given)
	})
}

func (s *Service) saveTrip(ctx context.Context, tx database.Tx, trip Trip, orders map[string]wire.Order, given []string) error {
	now := s.Now().UnixMilli()
	for i, id := range trip.Orders {
		before := orders[id]
		o, event := before, "resequence"
		if slices.Contains(given, id) {
			o.Rider, o.AssignedAt, event = trip.Rider, now, "assign"
		}
		if o.Trip, o.Stop = trip.ID, i+1; o == before {
			continue
		}
		o.Version++
		if err := s.saveOrder(ctx, tx, wire.Change{Event: event, At: now, Order: &o}, before); err != nil {
			return err
		}
		if err := record(ctx, tx, dispatcher, Event{ID: fmt.Sprint(o.Version), Type: event}, now, answer{order: o}); err != nil {
			return err
		}
	}
	return nil
}

// Release takes an order from its rider, unless the order has changed since it was read.
func (s *Service) Release(ctx context.Context, read wire.Order) (released bool, err error) {
	err = s.write(ctx, orderSubject(read.ID), func(tx database.Tx) error {
		o, err := Read(ctx, tx, read.ID)
		if err != nil {
			return err
		}
		_, released, err = s.moveAs(ctx, tx, dispatcher, o, Event{Type: "unassign", Version: &read.Version})
		return err
	})
	return released && err == nil, err
}
