package ordersvc

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"tiffin/internal/database"
	"tiffin/internal/wire"
)

const orderColumns = `id, state, version, customer, restaurant, rider, pickup_lat, pickup_lon, dropoff_lat, dropoff_lon, ready_at, assigned_at, placed_at,
	promised_at, eta, near, near_at, trip, stop, bill, cause, paid_at, answer_by, reminded_at, escalated_at, rescue`

func orderFields(o *wire.Order) []any {
	return []any{
		&o.ID, &o.State, &o.Version, &o.Customer, &o.Restaurant, &o.Rider,
		&o.Pickup.Lat, &o.Pickup.Lon, &o.Dropoff.Lat, &o.Dropoff.Lon, &o.ReadyAt, &o.AssignedAt, &o.PlacedAt,
		&o.PromisedAt, &o.ETA, &o.Near, &o.NearAt, &o.Trip, &o.Stop,
		database.JSON{Of: &o.Bill},
		&o.Cause, &o.PaidAt, &o.AnswerBy, &o.RemindedAt, &o.EscalatedAt, &o.Rescue,
	}
}

func scanOrder(row database.Row) (o wire.Order, err error) {
	err = row.Scan(orderFields(&o)...)
	o.DropOutdated()
	return o, err
}

// Read returns an order; its version is 0 if there is none.
func Read(ctx context.Context, q database.Querier, id string) (wire.Order, error) {
	o, err := scanOrder(q.QueryRowContext(ctx, `SELECT `+orderColumns+` FROM orders WHERE id = $1`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return wire.Order{}, nil
	}
	return o, err
}

func putOrder(ctx context.Context, tx database.Tx, o wire.Order) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO orders (`+orderColumns+`, is_open)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27)
		ON CONFLICT (id) DO UPDATE SET state = $2, version = $3, rider = $6, ready_at = $11, assigned_at = $12, trip = $18, stop = $19,
			cause = $21, paid_at = $22, answer_by = $23, is_open = $27`,
		append(orderFields(&o), o.State.Open())...)
	return err
}

// eachRider visits the riders that a condition picks. One query reads each with their orders, so the two agree.
func eachRider(ctx context.Context, q database.Querier, visit func(wire.Rider), where string, args ...any) error {
	var rider wire.Rider
	err := database.Each(ctx, q, func(row database.Row) error {
		var (
			next  wire.Rider
			order sql.NullString
		)
		if err := row.Scan(&next.ID, &next.Version, database.JSON{Of: &next.Shifts}, &next.Keeps, &order); err != nil {
			return err
		}
		if next.ID != rider.ID {
			if rider.ID != "" {
				visit(rider)
			}
			rider = next
		}
		if order.Valid {
			rider.Orders = append(rider.Orders, order.String)
		}
		return nil
	}, `SELECT r.id, r.version, r.shifts, r.keeps, o.id FROM riders r LEFT JOIN orders o ON o.rider = r.id AND o.is_open
		WHERE `+where+` ORDER BY r.id, o.assigned_at, o.id`, args...)
	if err == nil && rider.ID != "" {
		visit(rider)
	}
	return err
}

// getRider returns version 0 for a rider who does not exist.
func getRider(ctx context.Context, q database.Querier, id string) (wire.Rider, error) {
	rider := wire.Rider{ID: id}
	err := eachRider(ctx, q, func(r wire.Rider) { rider = r }, `r.id = $1`, id)
	return rider, err
}

func putRider(ctx context.Context, tx database.Tx, r wire.Rider) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO riders (id, version, on_shift, shifts) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET version = $2, on_shift = $3, shifts = $4`,
		r.ID, r.Version, r.OnShift(), database.JSON{Of: r.Shifts})
	return err
}

// touchRider raises a rider's version. One who is new, because an order named them first, starts off shift.
func touchRider(ctx context.Context, tx database.Tx, id string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO riders (id, version, on_shift, shifts) VALUES ($1, 1, FALSE, '[]')
		ON CONFLICT (id) DO UPDATE SET version = riders.version + 1`, id)
	return err
}

// Order returns an order; its version is 0 if there is none.
func (s *Service) Order(ctx context.Context, id string) (wire.Order, error) {
	return Read(ctx, s.db, id)
}

// CarriedBy returns a rider's open orders.
func (s *Service) CarriedBy(ctx context.Context, rider string) ([]wire.Order, error) {
	return carriedBy(ctx, s.db, rider)
}

func carriedBy(ctx context.Context, q database.Querier, rider string) ([]wire.Order, error) {
	return database.All(ctx, q, scanOrder, `SELECT `+orderColumns+` FROM orders WHERE rider = $1 AND is_open ORDER BY assigned_at, id`, rider)
}

// CookedBy returns a restaurant's open orders that are paid for.
func (s *Service) CookedBy(ctx context.Context, restaurant string) ([]wire.Order, error) {
	return database.All(ctx, s.db, scanOrder, `SELECT `+orderColumns+` FROM orders WHERE restaurant = $1 AND is_open AND state <> 'PLACED'
		ORDER BY paid_at, id`, restaurant)
}

// Riders returns a rider for each id, in the same order.
func (s *Service) Riders(ctx context.Context, ids []string) ([]wire.Rider, error) {
	found := make(map[string]wire.Rider, len(ids))
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), 512) {
		list, args := database.List(some)
		if err := eachRider(ctx, s.db, func(r wire.Rider) { found[r.ID] = r }, `r.id IN `+list, args...); err != nil {
			return nil, err
		}
	}
	riders := make([]wire.Rider, len(ids))
	for i, id := range ids {
		riders[i] = found[id]
		riders[i].ID = id
	}
	return riders, nil
}

// Active returns the riders who are on shift or carry an order.
func (s *Service) Active(ctx context.Context) (riders []wire.Rider, err error) {
	err = eachRider(ctx, s.db, func(r wire.Rider) { riders = append(riders, r) }, `r.on_shift OR o.id IS NOT NULL`)
	return riders, err
}
