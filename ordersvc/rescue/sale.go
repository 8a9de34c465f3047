package rescue

import (
	"context"
	"errors"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/database"
	"tiffin/internal/periodic"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

var tooLate = ordersvc.Event{Type: "cancel", Cause: wire.Gone}

// Sell is called in the transaction that has made an order PAID. If the order is the first for its rescue, it is in the
// rider's bag at once. Any later one is cancelled, which refunds it whole.
func (s *Service) Sell(ctx context.Context, tx database.Tx, paid wire.Order) error {
	if paid.Rescue == "" {
		return nil
	}
	o, err := get(ctx, tx, paid.Rescue)
	if err != nil {
		return err
	}
	won, err := s.win(ctx, tx, o, paid.ID)
	if err != nil {
		return err
	}
	move := tooLate
	if won {
		move = ordersvc.Event{Type: "rescue", Rider: api.ID(o.rider)}
	}
	_, _, err = s.Orders.Move(ctx, tx, paid, move)
	return err
}

func (s *Service) win(ctx context.Context, tx database.Tx, o offer, order string) (bool, error) {
	facts, err := ordersvc.LockRider(ctx, tx, o.rider)
	if err != nil || !o.stands(s.now()) || !facts.Rider.OnShift() {
		return false, err
	}
	if won, err := end(ctx, tx, o.id, sold, order); err != nil || !won {
		return false, err
	}
	return true, ordersvc.Keep(ctx, tx, o.rider, -1)
}

// Step ends the offers whose time is up or whose rider has gone off shift or silent, and cancels the unpaid orders for food that
// is gone, so that nobody pays in vain. Nodes may do this at once.
func (s *Service) Step(ctx context.Context) error {
	return errors.Join(s.lapse(ctx), s.turnAway(ctx))
}

func (s *Service) lapse(ctx context.Context) error {
	standing, err := read(ctx, s.DB, `state = 'open' ORDER BY lat, cancelled`)
	if err != nil || len(standing) == 0 {
		return err
	}
	ids := make([]string, len(standing))
	for i, o := range standing {
		ids[i] = o.rider
	}
	riders, err := s.Orders.Riders(ctx, ids)
	for i := 0; err == nil && i < len(standing); i++ {
		if o := standing[i]; !o.stands(s.now()) || !riders[i].OnShift() || s.silent(ctx, o.rider) {
			err = s.Orders.LetGo(ctx, o.rider, func(tx database.Tx) (bool, error) { return end(ctx, tx, o.id, lapsed, "") })
		}
	}
	return err
}

// silent reports whether a rider is known to have sent no position for two minutes.
func (s *Service) silent(ctx context.Context, rider string) bool {
	position := ordersvc.Locate(ctx, s.Positions, rider)
	return position != nil && s.now()-position.TS > 4*wire.FreshFor
}

func (s *Service) turnAway(ctx context.Context) error {
	bids, err := s.Orders.Bids(ctx)
	var o offer
	for i := 0; err == nil && i < len(bids); i++ {
		if o.id != bids[i].Rescue {
			o, err = get(ctx, s.DB, bids[i].Rescue)
		}
		if err == nil && o.state != open {
			err = s.cancelUnpaid(ctx, bids[i].ID)
		}
	}
	return err
}

func (s *Service) cancelUnpaid(ctx context.Context, id string) error {
	return s.Orders.Transact(ctx, []string{id}, func(tx database.Tx) error {
		o, err := ordersvc.Read(ctx, tx, id)
		if err == nil && o.State == wire.Placed {
			_, _, err = s.Orders.Move(ctx, tx, o, tooLate)
		}
		return err
	})
}

// Run takes a Step each second until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var trouble periodic.Trouble
	periodic.Run(ctx, time.Second, func() {
		patient, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		trouble.Report(ctx, "cannot end offers of cancelled food", s.Step(patient))
	})
}
