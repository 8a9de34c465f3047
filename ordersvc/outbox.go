package ordersvc

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// Listen has listener told of each change, one at a time and in the order they were committed. After a restart it may
// hear the last few again. It must not block. Call Listen before the service is in use.
func (s *Service) Listen(listener func(wire.Change)) { s.listeners = append(s.listeners, listener) }

func post(ctx context.Context, tx *sql.Tx, change wire.Change) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO outbox (change) VALUES ($1)`, database.JSON{Of: change})
	return err
}

// relay tells the listeners all that they have not heard. Following the highest id skips nothing only because SQLite
// has one writer, so ids commit in order.
func (s *Service) relay(ctx context.Context) error {
	s.relaying.Lock()
	defer s.relaying.Unlock()
	return database.Each(ctx, s.db, func(row database.Row) error {
		var (
			id     int64
			change wire.Change
		)
		if err := row.Scan(&id, database.JSON{Of: &change}); err != nil {
			return err
		}
		for _, listener := range s.listeners {
			listener(change)
		}
		s.relayed = id
		return nil
	}, `SELECT id, change FROM outbox WHERE id > $1 ORDER BY id`, s.relayed)
}

// Run keeps the outbox short until ctx ends, and relays any change whose own call failed to.
func (s *Service) Run(ctx context.Context) {
	var trimmed int64
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		err := s.relay(ctx)
		s.relaying.Lock()
		relayed := s.relayed
		s.relaying.Unlock()
		if err == nil && relayed > trimmed {
			err = s.db.Write(ctx, func(tx *sql.Tx) error {
				_, err := tx.ExecContext(ctx, `DELETE FROM outbox WHERE id <= $1`, relayed)
				return err
			})
			trimmed = relayed // if this failed, the next change's trim covers it
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot work through the outbox", "error", err)
		}
	}
}
