package ordersvc

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// causeOf is the cause with which an event ends an order. It decides who pays, so only staff may choose one.
func causeOf(role auth.Role, e Event, o wire.Order, now int64) (wire.Cause, error) {
	own, cause := wire.ByRestaurant, wire.ByRestaurant
	switch {
	case e.Type == "reject" || e.Type == "withdraw":
	case e.Type != "cancel":
		return "", nil
	case role == auth.Customer:
		own, cause = wire.ByCustomer, o.CustomersCause(now)
	default:
		return cmp.Or(e.Cause, wire.ByPlatform), nil
	}
	if e.Cause != "" && e.Cause != own {
		return "", api.Fail(http.StatusForbidden, fmt.Sprintf("the cause of this %s is %s; only an agent's cancel may state another", e.Type, own))
	}
	return cause, nil
}

// judge is the table's answer to an event, with what the table can't know: deadlines, and the charge.
func (s *Service) judge(ctx context.Context, q database.Querier, o wire.Order, e Event, at int64) (a answer, err error) {
	if e.Type == "accept" && o.State == wire.Paid {
		takes := time.Duration(e.PrepMinutes) * time.Minute
		if takes == 0 && s.CookTime != nil {
			if takes, err = s.CookTime(ctx, q, o); err != nil {
				return a, err
			}
		}
		e.readyAt = max(at, o.PaidAt) + takes.Milliseconds()
	}
	a = moves[e.Type].apply(o, e, s.Now().UnixMilli())
	if a.refusal == "" && e.Type == "pay" {
		a.order.AnswerBy = a.order.PaidAt + s.AnswerWithin.Milliseconds()
	}
	if a.refusal != "" || e.MaxCharge == nil || e.Cause != wire.ByCustomer || s.Charge == nil {
		return a, nil
	}
	if charge := s.Charge(o); charge > *e.MaxCharge {
		a = answer{o, "charge_rose", fmt.Sprintf("cancelling now costs %d, not %d", charge, *e.MaxCharge)}
	}
	return a, nil
}
