package rescue

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
	"tiffin/ordersvc/pricing"
)

// Serve adds the routes.
func (s *Service) Serve(a *api.API) {
	buyers := []auth.Role{auth.Customer, auth.Service}
	a.Route(huma.Operation{
		OperationID: "list-rescues", Method: http.MethodGet, Path: "/v1/rescues", Summary: "Cancelled food that is on offer for an address",
		Description: "Up to 50, those with the most time left first.",
	}, buyers, s.list)
	a.Route(huma.Operation{
		OperationID: "quote-rescue", Method: http.MethodPost, Path: "/v1/rescues/{id}/quote", Summary: "A quote for cancelled food",
		Description: "Order it as any other quote. Answers 409 with the code rescue_gone if it is not on offer there.",
	}, buyers, s.postQuote)
}

// A Rescue is an offer as a buyer sees it.
type Rescue struct {
	ID string `json:"id"`
	Food
	ExpiresAt int64 `json:"expires_at" doc:"It must be paid for by then."`
}

// Rescues are the offers for one address.
type Rescues struct {
	Rescues []Rescue `json:"rescues" nullable:"false"`
}

type listCall struct {
	Lat      float64 `query:"lat" required:"true" minimum:"-85.05112878" maximum:"85.05112878"`
	Lon      float64 `query:"lon" required:"true" minimum:"-180" maximum:"180"`
	Customer api.ID  `query:"customer" doc:"Whom the service is asking for. A customer leaves it out."`
}

func (s *Service) list(ctx context.Context, who auth.Identity, in *listCall) (*api.Answer[Rescues], error) {
	const most, degrees = 50, 1.01 * reach / wire.MetresPerDegree
	customer, err := buyer(who, in.Customer)
	if err != nil {
		return nil, err
	}
	near, err := read(ctx, s.DB, `state = 'open' AND lat BETWEEN $1 AND $2`, in.Lat-degrees, in.Lat+degrees)
	shown, now := []Rescue{}, s.now()
	for _, o := range near {
		if o.isFor(customer, wire.Place{Lat: in.Lat, Lon: in.Lon}, now) {
			shown = append(shown, Rescue{o.id, o.food, o.expiresAt})
		}
	}
	slices.SortFunc(shown, func(a, b Rescue) int { return cmp.Or(cmp.Compare(b.ExpiresAt, a.ExpiresAt), cmp.Compare(a.ID, b.ID)) })
	return &api.Answer[Rescues]{Body: Rescues{shown[:min(len(shown), most)]}}, err
}

// A Destination is where a buyer wants the food.
type Destination struct {
	Dropoff  wire.Place `json:"dropoff"`
	Customer api.ID     `json:"customer,omitempty" doc:"Whom the service is asking for. A customer leaves it out."`
}

func (s *Service) postQuote(ctx context.Context, who auth.Identity, in *api.Call[Destination]) (*api.Answer[pricing.Quote], error) {
	customer, err := buyer(who, in.Body.Customer)
	if err != nil {
		return nil, err
	}
	q, err := s.Quote(ctx, string(in.ID), customer, in.Body.Dropoff)
	return &api.Answer[pricing.Quote]{Body: q}, err
}
