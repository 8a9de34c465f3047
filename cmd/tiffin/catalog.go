package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/text/currency"

	"tiffin/broker"
	"tiffin/ordersvc/catalog"
	"tiffin/ordersvc/pricing"
)

type priceFlags struct {
	Currency    string        `env:"TIFFIN_CURRENCY" group:"Prices" default:"INR" help:"The ISO 4217 code of every price."`
	DeliveryFee *int64        `env:"TIFFIN_DELIVERY_FEE" group:"Prices" placeholder:"N" help:"In minor units, for a ride of up to --delivery-km (default in INR: 2500)."`
	DeliveryKM  float64       `env:"TIFFIN_DELIVERY_KM" group:"Prices" name:"delivery-km" default:"2" help:"Kilometres of road that --delivery-fee covers."`
	FeePerKM    *int64        `env:"TIFFIN_FEE_PER_KM" group:"Prices" name:"fee-per-km" placeholder:"N" help:"In minor units, for each further kilometre or part of one (default in INR: 800)."`
	TaxPercent  float64       `env:"TIFFIN_TAX_PERCENT" group:"Prices" default:"5" help:"Added to the price of the food."`
	QuoteLife   time.Duration `env:"TIFFIN_QUOTE_LIFE" group:"Prices" default:"10m" help:"How long a quote holds."`
}

func (f *priceFlags) tariff() pricing.Tariff {
	usual := pricing.DefaultTariff
	return pricing.Tariff{
		BaseFee: *cmp.Or(f.DeliveryFee, &usual.BaseFee), BaseMetres: f.DeliveryKM * 1000,
		FeePerKM: *cmp.Or(f.FeePerKM, &usual.FeePerKM), TaxPercent: f.TaxPercent,
	}
}

func (f *priceFlags) check() error {
	unit, err := currency.ParseISO(f.Currency)
	switch t := f.tariff(); {
	case err != nil || unit.String() != f.Currency:
		return errors.New("--currency must be an ISO 4217 code in capitals, such as INR or EUR")
	case unit != currency.INR && (f.DeliveryFee == nil || f.FeePerKM == nil):
		return fmt.Errorf("--currency %s needs --delivery-fee and --fee-per-km, whose defaults are in paise", unit)
	case min(t.BaseFee, t.FeePerKM) < 0 || max(t.BaseFee, t.FeePerKM) > catalog.MaxPrice:
		return fmt.Errorf("--delivery-fee and --fee-per-km must be from 0 to %d", catalog.MaxPrice)
	case !(t.TaxPercent >= 0 && t.TaxPercent <= 100):
		return errors.New("--tax-percent must be from 0 to 100")
	case !(t.BaseMetres >= 0) || f.QuoteLife <= 0:
		return errors.New("--delivery-km can't be below 0, and --quote-life must be above it")
	}
	return nil
}

// addCatalog adds restaurants, listings and quotes.
func (n *node) addCatalog(ctx context.Context, _ *broker.Config) error {
	s, flags := &n.stores, &n.config.Prices
	n.catalog = catalog.New(s.db, flags.Currency, func() time.Time { return s.orders.Now() })
	n.quotes = pricing.New(n.catalog, n.roads, n.tokens.Secret)
	n.quotes.Tariff, n.quotes.Life = flags.tariff(), flags.QuoteLife
	n.catalog.Serve(n.routes)
	n.quotes.Serve(n.routes)
	n.jobs = append(n.jobs, n.catalog.Run)
	return s.db.Migrate(ctx, "catalog", catalog.Migrations)
}

// canList reports whether the restaurants have been read, or are in a moment.
func (n *node) canList() bool {
	select {
	case <-n.catalog.Loaded():
		return true
	case <-time.After(2 * time.Second):
		return false
	}
}
