package dispatch

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/dispatch/planner"
	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
)

// Serve adds the routes, which every node answers whatever its roles.
func (d *Dispatcher) Serve(a *api.API) {
	a.Route(huma.Operation{
		OperationID: "get-offers", Method: http.MethodGet, Path: "/v1/riders/{id}/offers", Summary: "A rider's open offers",
	}, []auth.Role{auth.Rider, auth.Agent, auth.Service}, d.getOffers)
	for _, verb := range []string{"accept", "decline"} {
		a.Route(huma.Operation{
			OperationID: verb + "-offer", Method: http.MethodPost, Path: "/v1/offers/{id}/" + verb, Summary: "Answer an offer: " + verb,
			Description: "A repeat gets the same answer. The code of a 409 is the offer's outcome: expired, withdrawn, accepted or declined.",
		}, []auth.Role{auth.Rider, auth.Service}, func(ctx context.Context, who auth.Identity, in *api.Path) (*api.Answer[Answered], error) {
			answered, err := d.Answer(ctx, who, string(in.ID), verb == "accept")
			return &api.Answer[Answered]{Body: answered}, err
		})
	}
	a.Route(huma.Operation{
		OperationID: "get-dispatch", Method: http.MethodGet, Path: "/v1/orders/{id}/dispatch", Summary: "Who was offered an order, and why",
	}, api.Staff, d.getAccount)
}

// OpenOffers are those that a rider can accept.
type OpenOffers struct {
	Offers []Offer `json:"offers" nullable:"false"`
}

func (d *Dispatcher) getOffers(ctx context.Context, who auth.Identity, in *api.Path) (*api.Answer[OpenOffers], error) {
	if err := api.OnlyFor(who, in.ID); err != nil {
		return nil, err
	}
	offers, err := d.openOffers(ctx, string(in.ID))
	return &api.Answer[OpenOffers]{Body: OpenOffers{offers}}, err
}

// An Account is what dispatch has done about one order.
type Account struct {
	Snag   string      `json:"snag,omitempty" doc:"Why no rider can be found, in plain words."`
	Offers []Explained `json:"offers" nullable:"false" doc:"First to last."`
}

// An Explained is an offer, with why it was made and what became of it.
type Explained struct {
	ID        string   `json:"id"`
	Rider     string   `json:"rider"`
	Orders    []string `json:"orders" nullable:"false"`
	From      string   `json:"from,omitempty" doc:"The rider who had the order, and had gone silent or off shift."`
	MadeAt    int64    `json:"made_at"`
	ExpiresAt int64    `json:"expires_at"`
	SetOffAt  int64    `json:"set_off_at"`
	PickupAt  int64    `json:"pickup_at"`
	Outcome   Outcome  `json:"outcome" enum:"open,accepted,declined,expired,withdrawn"`
	ClosedAt  int64    `json:"closed_at,omitempty"`
	Cause     string   `json:"cause,omitempty" doc:"Of a withdrawal."`
	planner.Explanation
}

func (d *Dispatcher) getAccount(ctx context.Context, _ auth.Identity, in *api.Path) (*api.Answer[Account], error) {
	o, err := d.Orders.Order(ctx, string(in.ID))
	if err != nil {
		return nil, err
	}
	if o.Version == 0 {
		return nil, api.Fail(http.StatusNotFound, "there is no order with this id")
	}
	var account Account
	if o.Rider == "" && o.State.Open() {
		if err := d.DB.QueryRowContext(ctx, `SELECT coalesce(max(why), '') FROM snags WHERE order_id = $1`, o.ID).Scan(&account.Snag); err != nil {
			return nil, err
		}
	}
	account.Offers, err = database.All(ctx, d.DB, func(row database.Row) (Explained, error) {
		var (
			r   record
			why planner.Explanation
		)
		err := row.Scan(append(r.fields(), database.JSON{Of: &why})...)
		return Explained{r.ID, r.rider, r.Orders, r.From[o.ID], r.madeAt, r.ExpiresAt, r.SetOffAt, r.PickupAt, r.outcome, r.closedAt, r.cause, why}, err
	}, `SELECT `+recordColumns+`, explanation FROM offered JOIN offers ON id = offer_id WHERE order_id = $1 ORDER BY made_at, id`, o.ID)
	return &api.Answer[Account]{Body: account}, err
}
