package ledger

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// A Preview is what cancelling an order would mean for its customer.
type Preview struct {
	Version  int64  `json:"version" doc:"Of the order that this holds for."`
	Currency string `json:"currency"`
	Charge   int64  `json:"charge" doc:"Send it as the max_charge of the cancel, so that it can't cost more."`
	Refund   int64  `json:"refund"`
}

// previewOf says what would happen if an order with a bill were cancelled as it stands.
func previewOf(o wire.Order, cause wire.Cause) Preview {
	p := Preview{Version: o.Version, Currency: o.Bill.Currency}
	if !o.Unpaid() {
		s := Settle(o, cause, 0) // commission is not the customer's concern
		p.Charge, p.Refund = s.Charge, s.Refund
	}
	return p
}

// Charge is what a customer pays who cancels an order as it stands, with the cause customer.
func Charge(o wire.Order) int64 {
	if o.Bill == nil {
		return 0
	}
	return previewOf(o, wire.ByCustomer).Charge
}

// Orders finds an order that a caller may see.
type Orders interface {
	OrderFor(ctx context.Context, who auth.Identity, id string) (wire.Order, error)
}

type previewCall struct {
	ID    api.ID     `path:"id"`
	Cause wire.Cause `query:"cause" default:"customer" enum:"customer,restaurant,rider,platform" doc:"For staff, whose cancel may state any."`
}

// ServePreview adds the route that shows a customer the charge before they cancel.
func (l *Ledger) ServePreview(a *api.API, orders Orders) {
	a.Route(huma.Operation{
		OperationID: "preview-cancellation", Method: http.MethodGet, Path: "/v1/orders/{id}/cancellation", Summary: "What cancelling now would cost",
		Description: "Answers 409 with the code not_allowed for an order that has ended, and imported for one that was not paid for here.",
	}, []auth.Role{auth.Customer, auth.Agent, auth.Service}, func(ctx context.Context, who auth.Identity, in *previewCall) (*api.Answer[Preview], error) {
		o, err := orders.OrderFor(ctx, who, string(in.ID))
		switch {
		case err != nil:
			return nil, err
		case who.Role == auth.Customer && in.Cause != wire.ByCustomer:
			return nil, api.Fail(http.StatusForbidden, "only staff may state a cause")
		case !o.State.Open():
			return nil, api.Conflict("not_allowed", "the order is "+string(o.State))
		case o.Bill == nil:
			return nil, api.Conflict("imported", "this order was imported, so any charge is up to the system that took it")
		case who.Role == auth.Customer:
			in.Cause = o.CustomersCause(l.Now().UnixMilli())
		}
		return &api.Answer[Preview]{Body: previewOf(o, in.Cause)}, nil
	})
}
