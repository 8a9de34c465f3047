package eta

import (
	"context"
	"embed"

	"tiffin/internal/database"
)

// Migrations is the schema that the service needs.
//
//go:embed migrations
var Migrations embed.FS

// readModel reads the named weights, or all of them.
func readModel(ctx context.Context, q database.Querier, keys ...string) (Model, error) {
	query, model := `SELECT name, mean, doubt FROM eta_weights`, Model{}
	list, args := database.List(keys)
	if len(keys) > 0 {
		query += ` WHERE name IN ` + list
	}
	return model, database.Each(ctx, q, func(row database.Row) error {
		var (
			key string
			w   Weight
		)
		err := row.Scan(&key, &w.Mean, &w.Doubt)
		model[key] = w
		return err
	}, query, args...)
}

func writeWeight(ctx context.Context, tx database.Tx, key string, w Weight) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO eta_weights (name, mean, doubt) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET mean = $2, doubt = $3`, key, w.Mean, w.Doubt)
	return err
}

// readBases leaves out the orders that have been learned from.
func readBases(ctx context.Context, q database.Querier, orders []string) (map[string]Basis, error) {
	if len(orders) == 0 {
		return nil, nil
	}
	bases := map[string]Basis{}
	list, args := database.List(orders)
	return bases, database.Each(ctx, q, func(row database.Row) error {
		var (
			id string
			b  Basis
		)
		err := row.Scan(&id, database.JSON{Of: &b})
		bases[id] = b
		return err
	}, `SELECT order_id, basis FROM eta_bases WHERE order_id IN `+list, args...)
}
