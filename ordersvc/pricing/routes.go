package pricing

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/ordersvc/catalog"
)

// Serve adds the routes for quotes and listings.
func (s *Quotes) Serve(a *api.API) {
	a.Route(huma.Operation{
		OperationID: "list-restaurants", Method: http.MethodGet, Path: "/v1/restaurants", Summary: "List who can deliver to an address now",
	}, catalog.Browsers, func(ctx context.Context, _ auth.Identity, in *Search) (*api.Answer[Listing], error) {
		page, err := s.List(ctx, *in)
		return &api.Answer[Listing]{Body: page}, err
	})

	a.Route(huma.Operation{
		OperationID: "make-quote", Method: http.MethodPost, Path: "/v1/quotes", Summary: "Price an order",
		Description: "A 409 says why it can't be ordered: closed, paused, out_of_area, dish_unavailable, or too much demand.",
	}, []auth.Role{auth.Customer, auth.Service}, func(ctx context.Context, who auth.Identity, in *struct{ Body Cart }) (*api.Answer[Quote], error) {
		q, err := s.Make(ctx, who, in.Body)
		return &api.Answer[Quote]{Body: q}, err
	})
}
