package dispatch

import (
	"context"
	"net/http"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/ordersvc"
)

// An Answered is an offer that the rider has accepted or declined.
type Answered struct {
	Offer
	Outcome Outcome `json:"outcome" enum:"accepted,declined"`
}

// errNoOffer is also the answer about somebody else's offer.
var errNoOffer = api.Fail(http.StatusNotFound, "you have no offer with this id")

// Answer accepts or declines an offer, in one transaction with the orders and the rider. A repeat changes nothing.
func (d *Dispatcher) Answer(ctx context.Context, who auth.Identity, id string, accept bool) (Answered, error) {
	wanted := declined
	if accept {
		wanted = accepted
	}
	r, err := getOffer(ctx, d.DB, id)
	if err != nil {
		return Answered{}, err
	}
	if !who.ActsFor(auth.Rider, r.rider) {
		return Answered{}, errNoOffer
	}
	var won bool
	err = d.Orders.Give(ctx, r.trip(), func(tx database.Tx, facts ordersvc.Facts) (given []string, err error) {
		r.closedAt = d.Orders.Now().UnixMilli()
		if r.outcome, r.cause = r.judge(facts, r.closedAt); r.outcome == open {
			r.outcome = wanted
		}
		if won, err = d.closeOffer(ctx, tx, r); err == nil && !won {
			r, err = getOffer(ctx, tx, id)
		}
		if won && r.outcome == accepted {
			given = r.Orders
		}
		return given, err
	})
	if err != nil {
		return Answered{}, err
	}
	if won {
		d.closed(ctx, r)
	}
	if r.outcome != wanted {
		return Answered{}, api.Conflict(string(r.outcome), r.fate())
	}
	return Answered{r.Offer, r.outcome}, nil
}

func getOffer(ctx context.Context, q database.Querier, id string) (record, error) {
	found, err := readOffers(ctx, q, `id = $1`, id)
	if err != nil {
		return record{}, err
	}
	if len(found) == 0 {
		return record{}, errNoOffer
	}
	return found[0], nil
}

// fate tells the rider what became of the offer.
func (r record) fate() string {
	switch r.outcome {
	case expired:
		return "the offer has expired"
	case withdrawn:
		return "the offer was withdrawn: " + r.cause
	}
	return "the offer has been " + string(r.outcome)
}

// openOffers returns the offers that the rider could accept now: one at most.
func (d *Dispatcher) openOffers(ctx context.Context, rider string) ([]Offer, error) {
	records, err := readOffers(ctx, d.DB, `rider = $1 AND outcome = 'open'`, rider)
	offers := []Offer{}
	for _, r := range records {
		facts, err := d.Orders.Facts(ctx, rider, r.trip().Orders)
		if err != nil {
			return nil, err
		}
		if outcome, _ := r.judge(facts, d.Orders.Now().UnixMilli()); outcome == open {
			offers = append(offers, r.Offer)
		}
	}
	return offers, err
}
