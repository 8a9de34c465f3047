package ordersvc

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// Positions says where riders are: the live index.
type Positions interface {
	Position(ctx context.Context, rider string) (*wire.Fix, error)
}

type routes struct {
	*Service
	positions Positions
	links     auth.Links
}

// Serve adds the routes for orders, shifts and riders.
func (s *Service) Serve(a *api.API, positions Positions, links auth.Links) {
	r := routes{s, positions, links}
	a.Route(huma.Operation{
		OperationID: "set-shift", Method: http.MethodPut, Path: "/v1/riders/{id}/shift", Summary: "Start or end a shift",
	}, by{auth.Rider, auth.Service}, r.setShift)
	a.Route(huma.Operation{
		OperationID: "get-rider", Method: http.MethodGet, Path: "/v1/riders/{id}", Summary: "A rider's shift, position and orders",
	}, by{auth.Rider, auth.Agent, auth.Service}, r.getRider)
	a.Route(huma.Operation{
		OperationID: "import-order", Method: http.MethodPut, Path: "/v1/orders/{id}", Summary: "Import a paid order",
		Description: "Answers 201, or 200 on a repeat.", DefaultStatus: http.StatusCreated,
	}, by{auth.Service}, r.importOrder)
	a.Route(huma.Operation{
		OperationID: "list-orders", Method: http.MethodGet, Path: "/v1/orders", Summary: "A customer's latest orders, or a restaurant's open ones",
		Description: "A customer's come newest first, and a restaurant's oldest first. Staff name whose they want.",
	}, by{auth.Customer, auth.Restaurant, auth.Agent, auth.Service}, r.listOrders)
	a.Route(huma.Operation{
		OperationID: "get-order", Method: http.MethodGet, Path: "/v1/orders/{id}", Summary: "An order",
	}, auth.Roles, r.getOrder)
	a.Route(huma.Operation{
		OperationID: "post-event", Method: http.MethodPost, Path: "/v1/orders/{id}/events", Summary: "Move an order",
		Description: "Answers 409 with the code stale or not_allowed, and the order as it is.",
	}, auth.Roles, r.postEvent)
	a.Route(huma.Operation{
		OperationID: "get-timeline", Method: http.MethodGet, Path: "/v1/orders/{id}/events", Summary: "Who moved an order, and when",
	}, api.Staff, r.getTimeline)
}

// RiderStatus is a rider as the API shows them.
type RiderStatus struct {
	ID       string    `json:"id"`
	OnShift  bool      `json:"on_shift"`
	Free     bool      `json:"free" doc:"On shift, with no order."`
	Fresh    bool      `json:"fresh" doc:"The position is under 30 s old."`
	Position *wire.Fix `json:"position,omitempty"`
	Orders   []string  `json:"orders" nullable:"false"`
}

func (r routes) status(ctx context.Context, rider wire.Rider) (*api.Answer[RiderStatus], error) {
	position, err := r.positions.Position(ctx, rider.ID)
	return &api.Answer[RiderStatus]{Body: RiderStatus{
		ID: rider.ID, OnShift: rider.OnShift(), Free: rider.Free(), Orders: append([]string{}, rider.Orders...),
		Position: position, Fresh: position != nil && position.Fresh(r.Now().UnixMilli()),
	}}, err
}

// ShiftChange starts or ends a shift.
type ShiftChange struct {
	On bool       `json:"on"`
	At api.Millis `json:"at,omitempty" doc:"When, if not now: up to 7 days back."`
}

func (r routes) setShift(ctx context.Context, who auth.Identity, in *api.Call[ShiftChange]) (*api.Answer[RiderStatus], error) {
	if err := api.OnlyFor(who, in.ID); err != nil {
		return nil, err
	}
	rider, err := r.SetShift(ctx, string(in.ID), in.Body.On, int64(in.Body.At))
	if err != nil {
		return nil, err
	}
	return r.status(ctx, rider)
}

func (r routes) getRider(ctx context.Context, who auth.Identity, in *api.Path) (*api.Answer[RiderStatus], error) {
	if err := api.OnlyFor(who, in.ID); err != nil {
		return nil, err
	}
	rider, err := r.Rider(ctx, string(in.ID))
	if err != nil {
		return nil, err
	}
	if rider.Version == 0 {
		return nil, api.Fail(http.StatusNotFound, "no rider with this id has had a shift or an order")
	}
	return r.status(ctx, rider)
}

type orderAnswer struct {
	Status int
	Body   wire.Order
}

// show answers with the order, or with the problem and the order in it, as the caller may see it.
func (r routes) show(who auth.Identity, status int, o wire.Order, err error) (*orderAnswer, error) {
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Order != nil {
		*problem.Order = r.links.Show(who, *problem.Order)
	}
	return &orderAnswer{status, r.links.Show(who, o)}, err
}

func (r routes) importOrder(ctx context.Context, who auth.Identity, in *api.Call[Import]) (*orderAnswer, error) {
	o, created, err := r.Import(ctx, who, string(in.ID), in.Body)
	if created {
		return r.show(who, http.StatusCreated, o, err)
	}
	return r.show(who, http.StatusOK, o, err)
}

func (r routes) getOrder(ctx context.Context, who auth.Identity, in *api.Path) (*orderAnswer, error) {
	o, err := r.OrderFor(ctx, who, string(in.ID))
	return r.show(who, http.StatusOK, o, err)
}

// OrderFor returns an order, or a 404 problem unless who may see it.
func (s *Service) OrderFor(ctx context.Context, who auth.Identity, id string) (wire.Order, error) {
	o, err := s.Order(ctx, id)
	if err == nil && (o.Version == 0 || !who.Sees(o)) {
		err = errNoOrder
	}
	return o, err
}

func (r routes) postEvent(ctx context.Context, who auth.Identity, in *api.Call[Event]) (*orderAnswer, error) {
	if in.Body.Type == "deliver" {
		in.Body.fromDoor = r.fromDoor(ctx, who, string(in.ID), int64(in.Body.At))
	}
	o, err := r.Apply(ctx, who, string(in.ID), in.Body)
	return r.show(who, http.StatusOK, o, err)
}

// Timeline is an order's moves, first to last.
type Timeline struct {
	Events []Step `json:"events" nullable:"false"`
}

func (r routes) getTimeline(ctx context.Context, _ auth.Identity, in *api.Path) (*api.Answer[Timeline], error) {
	steps, err := r.Timeline(ctx, string(in.ID))
	return &api.Answer[Timeline]{Body: Timeline{steps}}, err
}
