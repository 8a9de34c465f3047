package eta

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

// Serve adds the route that shows the way ahead of an order's rider.
func (s *Service) Serve(a *api.API) {
	a.Route(huma.Operation{
		OperationID: "get-route-ahead", Method: http.MethodGet, Path: "/v1/orders/{id}/route", Summary: "The way from the rider to the order's next stop",
		Description: "Answers 204 without roads or a position, or while the rider has another stop first. A tracking link's key serves as the token.",
	}, append(slices.Clone(auth.Roles), auth.Link), s.getAhead)
}

type aheadAnswer struct {
	Status int
	Body   *roads.Directions
}

func (s *Service) getAhead(ctx context.Context, who auth.Identity, in *api.Path) (*aheadAnswer, error) {
	o, err := s.Orders.OrderFor(ctx, who, string(in.ID))
	nothing := &aheadAnswer{Status: http.StatusNoContent}
	if err != nil || o.Carrier() == "" || s.Roads.Graph() == nil {
		return nothing, err
	}
	positions, err := s.Index.Positions(ctx, []string{o.Rider})
	if err != nil {
		return nil, err
	}
	// Read after the position, so that one from after the order's end is never shown.
	carried, err := s.Orders.CarriedBy(ctx, o.Rider)
	i := slices.IndexFunc(carried, func(c wire.Order) bool { return c.ID == o.ID })
	if err != nil || i < 0 || !carried[i].Shows(positions[0]) {
		return nothing, err
	}
	_, to := carried[i].Next()
	if to != wire.Stops(carried)[0].Place { // the way there would end at another customer's door
		return nothing, nil
	}
	if ahead := s.Roads.Directions(positions[0].Place, to); ahead.OnRoads {
		return &aheadAnswer{http.StatusOK, &ahead}, nil
	}
	return nothing, nil
}
