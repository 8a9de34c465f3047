package support

import (
	"context"
	"strings"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

type query struct {
	Text string `query:"q" required:"true" maxLength:"1000"`
}

// Matches are what a search found, closest first.
type Matches struct {
	Orders []wire.Order `json:"orders" nullable:"false"`
	Riders []RiderMatch `json:"riders" nullable:"false"`
}

// A RiderMatch is a rider that a search found.
type RiderMatch struct {
	ID      string `json:"id"`
	OnShift bool   `json:"on_shift"`
	Free    bool   `json:"free"`
}

func (d *Desk) search(ctx context.Context, _ auth.Identity, in *query) (*api.Answer[Matches], error) {
	const limit = 10
	found := &api.Answer[Matches]{Body: Matches{[]wire.Order{}, []RiderMatch{}}}
	text := strings.TrimPrefix(strings.TrimSpace(in.Text), "#") // as an order's number is often written
	if !wire.ValidID(text) {
		return found, nil
	}
	riders, err := d.Orders.FindRiders(ctx, text, limit)
	if err != nil {
		return nil, err
	}
	for _, r := range riders {
		found.Body.Riders = append(found.Body.Riders, RiderMatch{r.ID, r.OnShift(), r.Free()})
	}
	found.Body.Orders, err = d.Orders.FindOrders(ctx, text, limit)
	return found, err
}
