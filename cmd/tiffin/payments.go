package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"tiffin/broker"
	"tiffin/internal/api"
	"tiffin/internal/database"
	"tiffin/internal/devices"
	"tiffin/ordersvc/payments"
	"tiffin/ordersvc/payments/razorpay"
	"tiffin/ordersvc/payments/sandbox"
)

// providerFlags are all that it takes to read a provider's payments and refunds.
type providerFlags struct {
	Provider    string `env:"TIFFIN_PAYMENTS" group:"Payments" name:"payments" enum:",razorpay,sandbox" default:"" placeholder:"NAME" help:"The payment provider: razorpay, or sandbox, which takes no money. Without one, checkout is off. Razorpay's keys are in TIFFIN_RAZORPAY_KEY_ID, _KEY_SECRET and _WEBHOOK_SECRET."`
	RazorpayURL string `env:"TIFFIN_RAZORPAY_URL" hidden:"" default:"https://api.razorpay.com" placeholder:"URL" help:"Razorpay's API (default: ${default})."`
}

type paymentFlags struct {
	providerFlags `embed:""`

	PaidURL      string `env:"TIFFIN_PAID_URL" group:"Payments" default:"/order" placeholder:"URL" help:"Where the pay page sends the customer afterwards (default: ${default})."`
	RazorpayName string `env:"TIFFIN_RAZORPAY_NAME" group:"Payments" default:"Tiffin" placeholder:"NAME" help:"Your business, as Razorpay's page names it."`

	play bool // the demo says itself that its money is not real
}

// A provider has pages of its own.
type provider interface {
	payments.Provider
	Serve(*api.API)
}

// open returns nil if there is no provider. To list payments and refunds, only the database is needed.
func (f paymentFlags) open(ctx context.Context, c sandbox.Config) (provider, error) {
	switch f.Provider {
	case "sandbox":
		c.Return = f.PaidURL
		return sandbox.New(c), c.DB.Migrate(ctx, "sandbox", sandbox.Migrations)
	case "razorpay":
		return f.razorpay(c.Base)
	}
	return nil, nil
}

// testKey starts the id of a Razorpay key that takes no money.
const testKey = "rzp_test_"

func razorpaySecret(name string) string {
	return strings.TrimSpace(os.Getenv("TIFFIN_RAZORPAY_" + name))
}

func (f paymentFlags) razorpay(base string) (provider, error) {
	for _, name := range []string{"KEY_ID", "KEY_SECRET", "WEBHOOK_SECRET"} {
		if razorpaySecret(name) == "" && (base != "" || name != "WEBHOOK_SECRET") { // only a server takes webhooks
			return nil, fmt.Errorf("--payments razorpay needs TIFFIN_RAZORPAY_%s", name)
		}
	}
	if !strings.HasPrefix(razorpaySecret("KEY_ID"), "rzp_") { // it is shown to customers, so it had better not be the secret
		return nil, errors.New("TIFFIN_RAZORPAY_KEY_ID must start with rzp_")
	}
	if u, err := url.Parse(f.RazorpayURL); err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !devices.Local(u.Hostname())) {
		return nil, errors.New("--razorpay-url must be https, or http on this machine")
	}
	if strings.HasPrefix(razorpaySecret("KEY_ID"), testKey) {
		slog.Warn("the Razorpay key is a test key: no money is taken")
	}
	return razorpay.New(razorpay.Config{
		URL: f.RazorpayURL, Name: f.RazorpayName, Base: base, Return: f.PaidURL, KeyID: razorpaySecret("KEY_ID"), KeySecret: razorpaySecret("KEY_SECRET"),
		WebhookSecrets: []string{razorpaySecret("WEBHOOK_SECRET"), razorpaySecret("OLD_WEBHOOK_SECRET")},
	}), nil
}

// books opens the provider for a command that only reads its payments and refunds.
func (f providerFlags) books(ctx context.Context, db *database.DB) (payments.Provider, error) {
	return paymentFlags{providerFlags: f}.open(ctx, sandbox.Config{DB: db, Now: time.Now})
}

// addPayments sets n.payments, if there is a provider.
func (n *node) addPayments(ctx context.Context, _ *broker.Config) error {
	p, err := n.config.Payments.open(ctx, sandbox.Config{
		DB: n.stores.db, Secret: n.tokens.Secret, Base: n.links.Base, Now: n.stores.orders.Now, Deliver: sandbox.PostTo(n.routes),
	})
	if p == nil || err != nil {
		return err
	}
	n.payments = p
	p.Serve(n.routes)
	if box, ok := p.(*sandbox.Sandbox); ok {
		if !n.config.Payments.play {
			slog.Warn("payments are a sandbox: NO MONEY IS TAKEN, and any customer can mark their order as paid")
		}
		n.jobs = append(n.jobs, box.Run)
		return box.Step(ctx) // for the faults that it had before a restart
	}
	return nil
}
