package main

import (
	"context"
	"errors"
	"math"
	"time"

	"tiffin/broker"
	"tiffin/ordersvc/ledger"
)

type ledgerFlags struct {
	Commission float64 `env:"TIFFIN_COMMISSION" group:"Money" default:"20" placeholder:"PERCENT" help:"The platform's part of the price of the food (default: 20)."`
}

func (f ledgerFlags) check() error {
	if !(f.Commission >= 0 && f.Commission <= 100) {
		return errors.New("--commission is a percentage, from 0 to 100")
	}
	return nil
}

// addLedger opens the books. It comes before the features that write in them.
func (n *node) addLedger(ctx context.Context, _ *broker.Config) error {
	s, percent := &n.stores, n.config.Ledger.Commission
	n.ledger = &ledger.Ledger{DB: s.db, Now: func() time.Time { return s.orders.Now() }, Commission: int64(math.Round(percent * 100))}
	n.ledger.Serve(n.routes)
	n.ledger.ServePreview(n.routes, s.orders)
	if n.config.Stores.has("orders") {
		n.jobs = append(n.jobs, n.ledger.Run)
	}
	return s.db.Migrate(ctx, "ledger", ledger.Migrations)
}
