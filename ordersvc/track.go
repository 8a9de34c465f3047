package ordersvc

import (
	"context"
	"net/http"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// Tracking is what a tracking link shows. Links get passed on and outlive deliveries, so it names no person or address.
type Tracking struct {
	ID       string     `json:"id"`
	State    wire.State `json:"state"`
	Version  int64      `json:"version"`
	Position *wire.Fix  `json:"position,omitempty" doc:"Only while a rider has the order."`
}

type trackInput struct {
	Key string `path:"key"`
}

var errBadLink = api.Fail(http.StatusNotFound, "this link opens no order")

func (r routes) track(ctx context.Context, _ auth.Identity, in *trackInput) (*api.Answer[Tracking], error) {
	id, ok := r.links.Open(in.Key)
	if !ok {
		return nil, errBadLink
	}
	before, err := r.Order(ctx, id)
	if err != nil {
		return nil, err
	}
	if before.Version == 0 {
		return nil, errBadLink
	}
	var position *wire.Fix
	if before.Carrier() != "" {
		if position, err = r.positions.Position(ctx, before.Carrier()); err != nil {
			return nil, err
		}
	}
	// The order is read on both sides of the position, which may otherwise be from after the rider lost it.
	o, err := r.Order(ctx, id)
	if position != nil && (o.Carrier() != before.Carrier() || position.TS < o.ShownFrom()) {
		position = nil
	}
	return &api.Answer[Tracking]{Body: Tracking{o.ID, o.State, o.Version, position}}, err
}
