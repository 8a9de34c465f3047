package eta

import (
	"context"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// catchUp brings the jobs up to date: from what has been heard, and now and then from the database.
func (f *follower) catchUp(ctx context.Context) (err error) {
	news := f.listen(map[string]wire.Order{})
	if f.model == nil {
		if f.model, err = readModel(ctx, f.DB); err != nil {
			return err
		}
	}
	if time.Since(f.readAt) > rereadEvery && len(f.ended) == 0 {
		if news, err = f.reread(ctx); err != nil {
			return err
		}
		f.readAt = time.Now()
	}
	var unknown []string
	for id := range news {
		if f.jobs[id] == nil {
			unknown = append(unknown, id)
		}
	}
	bases, err := readBases(ctx, f.DB, unknown) // old news of an order that has been learned from finds none
	if err != nil {
		return err
	}
	for id, basis := range bases {
		f.jobs[id] = &followed{Job: Job{Basis: basis}}
	}
	for id, o := range news {
		if j := f.jobs[id]; j != nil && o.Version > j.Version {
			f.move(j, o)
		}
	}
	return nil
}

func (f *follower) move(j *followed, o wire.Order) {
	if o.State == wire.PickedUp && j.State != o.State || o.Rider != j.Rider {
		j.approach = approach{}
	}
	j.Order, j.estimated, f.trips = o, false, nil
	if !o.State.Open() {
		f.ended = append(f.ended, j)
	}
}

// reread returns every order that is open, or has ended and not been learned from.
func (f *follower) reread(ctx context.Context) (map[string]wire.Order, error) {
	ids, err := database.All(ctx, f.DB, database.Column[string], `SELECT order_id FROM eta_bases`)
	if err != nil {
		return nil, err
	}
	open, err := f.Orders.OpenOrders(ctx)
	orders := make(map[string]wire.Order, len(ids))
	for _, o := range open {
		orders[o.ID] = o
	}
	for _, id := range ids {
		if _, isOpen := orders[id]; err == nil && !isOpen {
			orders[id], err = f.Orders.Order(ctx, id)
		}
	}
	return orders, err
}

// learn takes in some of the orders that have ended, each exactly once: its basis goes in the same transaction.
func (f *follower) learn(ctx context.Context) error {
	some, changed := f.ended[:min(len(f.ended), 5*perWrite)], Model{}
	if f.ended = f.ended[len(some):]; len(some) == 0 {
		return nil
	}
	ids := make([]string, len(some))
	for i, j := range some {
		ids[i], f.trips = j.ID, nil
		if delete(f.jobs, j.ID); j.State != wire.Delivered {
			continue
		}
		story, err := f.story(ctx, j)
		if err != nil {
			return err
		}
		f.model.Learn(j.Job, story)
		for _, key := range j.parts().keys() {
			if w, known := f.model[key]; known {
				changed[key] = w
			}
		}
	}
	return f.lease.Write(ctx, func(tx database.Tx) error {
		list, args := database.List(ids)
		if _, err := tx.ExecContext(ctx, `DELETE FROM eta_bases WHERE order_id IN `+list, args...); err != nil {
			return err
		}
		return writeModel(ctx, tx, changed)
	})
}

func (f *follower) story(ctx context.Context, j *followed) (Story, error) {
	steps, err := f.Orders.Timeline(ctx, j.ID)
	at := map[string]int64{}
	for _, step := range steps {
		at[step.Type] = step.At
	}
	return Story{at["accept"], at["ready"], at["near_pickup"], at["pickup"], at["near_dropoff"], at["deliver"], j.shared}, err
}
