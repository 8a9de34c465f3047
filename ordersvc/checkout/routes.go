package checkout

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
	"tiffin/ordersvc/payments"
)

type routes struct {
	*Service
	links auth.Links
}

// Serve adds the routes.
func (s *Service) Serve(a *api.API, links auth.Links) {
	r := routes{s, links}
	a.Route(huma.Operation{
		OperationID: "place-order", Method: http.MethodPost, Path: "/v1/orders", Summary: "Order what a quote says", DefaultStatus: http.StatusCreated,
		Description: "Answers 201, or 200 with the same order if the key or the quote has made one, or 422 if the key came with another quote.",
	}, []auth.Role{auth.Customer, auth.Service}, r.place)
	a.Route(huma.Operation{
		OperationID: "get-payment", Method: http.MethodGet, Path: "/v1/orders/{id}/payment", Summary: "How to pay for an order, and its refunds",
	}, []auth.Role{auth.Customer, auth.Agent, auth.Service}, r.getPayment)
	a.Route(huma.Operation{
		OperationID: "give-refund", Method: http.MethodPost, Path: "/v1/orders/{id}/refunds", Summary: "Refund some of an order that has ended",
		Description: "Answers with the order's payment, or 409 with the code not_allowed, over_balance or exists.",
	}, api.Staff, r.giveRefund)
	a.Route(huma.Operation{
		OperationID: "find-refunds", Method: http.MethodPost, Path: "/v1/refunds/find", Summary: "Enter the refunds made in the provider's dashboard",
		Description: "For those whose webhook was lost. Each is entered once.",
	}, api.Staff, r.findRefunds)
	a.Mux.HandleFunc("POST "+payments.WebhookPath, r.webhook)
}

// A Payment is where an order stands with its money.
type Payment struct {
	State string `json:"state" enum:"due,paid,unpaid,imported" doc:"unpaid: it ended before any payment came."`
	PayBy int64  `json:"pay_by,omitempty" doc:"While it is due: when the order will be cancelled."`
	*payments.Session
	Refunds []Refund `json:"refunds,omitempty"`
}

// A Refund is money that goes back to the customer.
type Refund struct {
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	State    string `json:"state" enum:"pending,refunded"`
	OwedAt   int64  `json:"owed_at"`
}

// Placed is an order, and how to pay for it.
type Placed struct {
	wire.Order
	Payment Payment `json:"payment" doc:"Has no url if the provider did not answer in time: ask for the order's payment."`
}

// Request is a checkout. It holds no price: the quote has them all.
type Request struct {
	Quote string `json:"quote" minLength:"1"`
}

type placeCall struct {
	Key  string `header:"Idempotency-Key" required:"true" maxLength:"255" pattern:"^[ -~]+$" patternDescription:"printable ASCII" doc:"Made once for each checkout, and sent with every try."`
	Body Request
}

type placeAnswer struct {
	Status int
	Body   Placed
}

// openWithin is how long a checkout waits for the provider before it answers without the means to pay.
const openWithin = 3 * time.Second

func (r routes) place(ctx context.Context, who auth.Identity, in *placeCall) (*placeAnswer, error) {
	o, created, err := r.Place(ctx, who, in.Key, in.Body.Quote)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, openWithin)
	defer cancel()
	// The order stands whatever fails from here on, and get-payment tries again and says why.
	answer := &placeAnswer{http.StatusOK, Placed{r.links.Show(who, o), r.standing(o)}}
	if created {
		answer.Status = http.StatusCreated
		answer.Body.Payment.Session, _ = r.open(ctx, o)
	} else {
		answer.Body.Payment, _ = r.payment(ctx, o)
	}
	return answer, nil
}

func (r routes) standing(o wire.Order) Payment {
	switch {
	case o.Bill == nil:
		return Payment{State: "imported"}
	case o.State == wire.Placed:
		return Payment{State: "due", PayBy: r.payBy(o)}
	case o.Unpaid():
		return Payment{State: "unpaid"}
	}
	return Payment{State: "paid"}
}

func (r routes) payment(ctx context.Context, o wire.Order) (p Payment, err error) {
	p = r.standing(o)
	owed, err := refunds(ctx, r.DB, `order_id = $1 ORDER BY owed_at, id`, o.ID)
	for _, each := range owed {
		shown := Refund{each.amount, each.currency, "pending", each.owedAt}
		if each.tryAt == 0 {
			shown.State = "refunded"
		}
		p.Refunds = append(p.Refunds, shown)
	}
	if err == nil && o.State == wire.Placed {
		p.Session, err = r.Session(ctx, o)
	}
	return p, err
}

func (r routes) getPayment(ctx context.Context, who auth.Identity, in *api.Path) (*api.Answer[Payment], error) {
	o, err := r.Orders.OrderFor(ctx, who, string(in.ID))
	if err != nil {
		return nil, err
	}
	p, err := r.payment(ctx, o)
	if errors.Is(err, errProvider) {
		slog.Warn("cannot open a payment", "order", o.ID, "error", err)
		err = api.Unavailable("the payment provider did not open a payment")
	}
	return &api.Answer[Payment]{Body: p}, err
}
