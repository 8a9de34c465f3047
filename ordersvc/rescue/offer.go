package rescue

import (
	"context"
	"crypto/rand"
	"math"
	"slices"
	"strings"

	"tiffin/internal/database"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

// freshFor is how long after it was ready food is still offered: an hour.
const freshFor = 60 * 60 * 1000

// rescuable reports whether a move has cancelled good food in a rider's bag. A cause that is the restaurant's or the
// rider's means wrong, lost or spoiled. Food is offered once only.
func rescuable(before, after wire.Order, now int64) bool {
	return before.State == wire.PickedUp && after.State == wire.Cancelled && (after.Cause == wire.ByCustomer || after.Cause == wire.ByPlatform) &&
		before.Bill != nil && before.Rescue == "" && now < before.ReadyAt+freshFor
}

// Offer is an effect of every move: it puts up for sale what the move has made rescuable.
func (s *Service) Offer(ctx context.Context, tx database.Tx, before, after wire.Order) error {
	now := s.now()
	if !rescuable(before, after, now) || !s.On() {
		return nil
	}
	facts, err := ordersvc.LockRider(ctx, tx, before.Rider)
	if err != nil || !canWait(facts) {
		return err
	}
	position := ordersvc.Locate(ctx, s.Positions, before.Rider)
	if position == nil || !position.Fresh(now) {
		return nil
	}
	restaurant, err := s.Catalog.GetIn(ctx, tx, before.Restaurant)
	if err != nil {
		return err
	}
	o := offer{
		id: strings.ToLower(rand.Text()), state: open, cancelled: before.ID, customer: before.Customer, rider: before.Rider,
		place: square(position.Place), expiresAt: now + s.For.Milliseconds(),
		food: Food{restaurant.Name, before.Pickup, s.bill(before.Bill, s.Discount), s.bill(before.Bill, 0).Total},
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO rescues (`+columns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, o.fields()...); err != nil {
		return err
	}
	offers.WithLabelValues(open).Inc()
	return ordersvc.Keep(ctx, tx, o.rider, 1)
}

// canWait reports whether a rider is at work, and has no pickup that a rescue would make late.
func canWait(facts ordersvc.Facts) bool {
	return facts.Rider.OnShift() && !slices.ContainsFunc(facts.Rider.Orders, func(id string) bool { return facts.Orders[id].State != wire.PickedUp })
}

// square is the middle of the square kilometre, on a fixed grid, that a place is in. Whatever a buyer can probe is
// measured from there, because the rider may be standing at the first customer's door.
func square(p wire.Place) wire.Place {
	const side = 1000 / wire.MetresPerDegree
	middle := func(degrees, step float64) float64 { return (math.Floor(degrees/step) + 0.5) * step }
	lat := middle(p.Lat, side)
	return wire.Place{Lat: lat, Lon: math.Remainder(middle(p.Lon, side/math.Cos(lat*math.Pi/180)), 360)}
}

// bill prices the food of a bill anew. The first fees are left behind: they tell how far off its customer lives.
func (s *Service) bill(first *wire.Bill, discount int64) wire.Bill {
	b := wire.Bill{Currency: first.Currency, DeliveryFee: s.Quotes.Tariff.BaseFee}
	for _, line := range first.Items {
		line.Price -= line.Price * discount / 100
		b.Items, b.Subtotal = append(b.Items, line), b.Subtotal+line.Price*int64(line.Quantity)
	}
	b.Tax = s.Quotes.Tariff.Tax(b.Subtotal)
	b.Total = b.Subtotal + b.DeliveryFee + b.Tax
	return b
}
