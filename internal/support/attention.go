package support

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// Attention is the open orders that need a person. An order may be in more than one list.
type Attention struct {
	Unassigned Cases `json:"unassigned" doc:"No rider, and the food is ready or due within 5 minutes."`
	Late       Cases `json:"late"`
	Silent     Cases `json:"silent" doc:"The rider is not fresh, or is off shift."`
}

// Cases are one list.
type Cases struct {
	Total  int    `json:"total"`
	Orders []Case `json:"orders" nullable:"false" doc:"The 100 oldest, oldest first."`
}

// A Case is an order, and what is wrong with it.
type Case struct {
	wire.Order
	Since int64  `json:"since"`
	Why   string `json:"why" doc:"In plain words."`
}

const (
	mostListed = 100
	riderLead  = int64(5 * time.Minute / time.Millisecond) // until then, dispatch may be waiting for its moment
)

// getAttention keeps an answer for 50 times as long as it took, so that any number of maps cost a fiftieth of a core.
func (d *Desk) getAttention(ctx context.Context, _ auth.Identity, _ *struct{}) (*api.Answer[Attention], error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if start := time.Now(); start.After(d.goodUntil) {
		attention, open, err := d.review(ctx, start.UnixMilli())
		if err != nil {
			return nil, err
		}
		if d.attention = attention; open > mostListed { // with few, an agent sees at once what they have done
			d.goodUntil = time.Now().Add(min(50*time.Since(start), 5*time.Second))
		}
	}
	return &api.Answer[Attention]{Body: d.attention}, nil
}

func (d *Desk) review(ctx context.Context, now int64) (a Attention, open int, err error) {
	orders, err := d.Orders.OpenOrders(ctx)
	if err != nil {
		return a, 0, err
	}
	var riders []string
	for _, o := range orders {
		if o.Rider != "" {
			riders = append(riders, o.Rider)
		}
	}
	positions, err := d.Index.Positions(ctx, riders)
	if err != nil {
		return a, 0, err
	}
	snags, err := d.Snags(ctx)
	if err != nil {
		return a, 0, err
	}
	abandoned, err := d.Orders.Abandoned(ctx)
	if err != nil {
		return a, 0, err
	}
	for _, o := range orders {
		var position wire.Fix
		if o.Rider != "" {
			position, positions = positions[0], positions[1:]
		}
		a.judge(o, position, abandoned[o.ID], snags[o.ID], d.LateAfter.Milliseconds(), now)
	}
	for _, list := range []*Cases{&a.Unassigned, &a.Late, &a.Silent} {
		slices.SortFunc(list.Orders, func(a, b Case) int { return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.ID, b.ID)) })
		list.Total, list.Orders = len(list.Orders), append([]Case{}, list.Orders[:min(len(list.Orders), mostListed)]...)
	}
	return a, len(orders), nil
}

func (a *Attention) judge(o wire.Order, position wire.Fix, offShift bool, snag string, lateAfter, now int64) {
	if o.State == wire.Placed { // not paid for, so nobody is waiting
		return
	}
	add := func(list *Cases, since int64, why string) { list.Orders = append(list.Orders, Case{o, since, why}) }
	due := cmp.Or(o.ReadyAt, o.PlacedAt)
	if now >= due+lateAfter {
		add(&a.Late, due+lateAfter, stages[o.State])
	}
	switch {
	case o.Rider == "" && o.State == wire.Ready:
		add(&a.Unassigned, min(now, max(o.PlacedAt, due-riderLead)), strings.TrimSpace("The food is ready, and has no rider. "+snag))
	case o.Rider == "" && now >= due-riderLead:
		add(&a.Unassigned, max(o.PlacedAt, due-riderLead), cmp.Or(snag, "It has no rider yet."))
	case o.Rider == "" || position.Fresh(now) && !offShift:
	case position.TS == 0:
		add(&a.Silent, o.AssignedAt, "The rider has sent no position.")
	case offShift && o.State == wire.PickedUp:
		add(&a.Silent, min(now, position.TS), "The rider has the food, and has gone off shift.")
	case offShift:
		add(&a.Silent, min(now, position.TS), "The rider is off shift.")
	case o.State == wire.PickedUp:
		add(&a.Silent, position.TS, "The rider has the food, and has gone silent.")
	default:
		add(&a.Silent, position.TS, "The rider went silent before pickup.")
	}
}

var stages = map[wire.State]string{
	wire.Paid:     "The restaurant has not accepted it.",
	wire.Accepted: "It has not been picked up.",
	wire.Ready:    "The food is waiting at the counter.",
	wire.PickedUp: "It is still on its way.",
}
