package main

import (
	"context"
	"slices"

	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

// announcer makes changes visible on every node. The live index comes first: it is what decides, from that moment, who
// is shown a rider. Kafka brings each change again later, to any node that missed it.
func announcer(s *stores, hear func(wire.Change)) ordersvc.Announcer {
	news := s.bus.Handle("changes", func(changes []wire.Change) bool {
		for _, change := range changes {
			hear(change)
		}
		return true
	})
	return func(ctx context.Context, changes []wire.Change) error {
		var riders []wire.Rider
		for _, change := range changes {
			riders = append(riders, change.Riders...)
		}
		if err := s.index.SetStatus(ctx, riders...); err != nil {
			return err
		}
		// Each node judges fixes by its own copy of a rider's shifts, so a change to those waits for them all.
		if slices.ContainsFunc(changes, func(c wire.Change) bool { return c.Order == nil }) {
			_, err := news.Ask(ctx, changes)
			return err
		}
		return news.Tell(ctx, changes)
	}
}
