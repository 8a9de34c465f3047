package eta

import (
	"context"
	"maps"
	"slices"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/wire"
)

const rereadEvery = 2 * time.Minute // in case a change was never heard

// catchUp brings the jobs up to date: from what has been heard, and now and then from the database.
func (f *follower) catchUp(ctx context.Context) (err error) {
	news := f.listen(map[string]wire.Order{})
	ids := slices.Collect(maps.Keys(news))
	if f.Orders.Now().Sub(f.readAt) > rereadEvery {
		if ids, err = f.reread(ctx); err != nil {
			return err
		}
		news, f.readAt = nil, f.Orders.Now()
	}
	for some := range slices.Chunk(ids, perCall) {
		if err := f.take(ctx, some, news); err != nil {
			return err
		}
		f.pace.Rest()
	}
	return nil
}

// reread names every order that is open, or has ended and not been learned from. The first time, it reads the model too.
func (f *follower) reread(ctx context.Context) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if f.model == nil {
		if f.model, err = readModel(ctx, f.DB); err != nil {
			return nil, err
		}
	}
	return database.All(ctx, f.DB, func(row database.Row) (string, error) {
		f.pace.Rest()
		return database.Column[string](row)
	}, `SELECT order_id FROM eta_bases`)
}

// take takes in some orders, from the database if orders is nil.
func (f *follower) take(ctx context.Context, ids []string, orders map[string]wire.Order) (err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if orders == nil {
		if orders, err = f.Orders.Orders(ctx, ids); err != nil {
			return err
		}
	}
	unknown := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return f.jobs[id] != nil || orders[id].Version == 0 })
	bases, err := readBases(ctx, f.DB, unknown) // old news of an order that has been learned from finds none
	for id, basis := range bases {
		f.jobs[id] = &followed{Basis: basis}
	}
	for _, id := range ids {
		if j := f.jobs[id]; j != nil && orders[id].Version > j.Version {
			f.move(j, orders[id])
		}
	}
	return err
}
