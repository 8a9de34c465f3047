package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"tiffin/broker"
	"tiffin/internal/lease"
	"tiffin/webhooks"
)

type webhookFlags struct {
	WebhookURL    string   `env:"TIFFIN_WEBHOOK_URL" group:"Webhooks" placeholder:"URL" help:"Where to post order and offer events, signed with TIFFIN_WEBHOOK_SECRET. A cluster remembers that it has one, until a node starts with --webhook-url off."`
	WebhookEvents []string `env:"TIFFIN_WEBHOOK_EVENTS" group:"Webhooks" default:"*" placeholder:"TYPE" help:"The types to send, such as order.deliver,offer.* (default: all)."`
}

func (f webhookFlags) check() error {
	for _, pattern := range f.WebhookEvents {
		if !slices.ContainsFunc(webhooks.Types, func(kind string) bool { return webhooks.Matches(pattern, kind) }) {
			return fmt.Errorf("--webhook-events: %q matches none of %s", pattern, strings.Join(webhooks.Types, ", "))
		}
	}
	if len(f.WebhookEvents) == 0 {
		return errors.New("--webhook-events must name a type")
	}
	return nil
}

// addWebhooks comes after addCheckout and addDispatch.
func (n *node) addWebhooks(ctx context.Context, _ *broker.Config) error {
	s, f := &n.stores, n.config.Webhooks
	queue := &webhooks.Queue{DB: s.db, Now: s.orders.Now}
	queue.Serve(n.routes)
	s.orders.Posted, n.dispatch.Posted, n.checkout.Refunded = queue.Changed, queue.Offered, queue.Refunded
	if err := s.db.Migrate(ctx, "webhooks", webhooks.Migrations); err != nil {
		return err
	}
	cluster := n.config.Stores.cluster()
	onOneNode := func(name string, job func(context.Context)) {
		if !cluster {
			n.jobs = append(n.jobs, job)
		} else if n.config.Stores.has("orders") {
			n.jobs = append(n.jobs, func(ctx context.Context) {
				lease.Hold(ctx, s.db, name, func(ctx context.Context, _ lease.Lease) { job(ctx) })
			})
		}
	}
	onOneNode("webhooks-tidy", queue.KeepTidy)
	if cluster {
		n.jobs = append(n.jobs, queue.FollowWanted)
	}
	switch {
	case f.WebhookURL == "" && cluster:
		return queue.ReadWanted(ctx)
	case f.WebhookURL == "" || f.WebhookURL == "off":
		return queue.Want(ctx)
	}
	backend, err := webhooks.NewEndpoint(f.WebhookURL, os.Getenv("TIFFIN_WEBHOOK_SECRET"), n.links)
	if err != nil {
		return err
	}
	onOneNode("webhooks", func(ctx context.Context) { queue.Run(ctx, backend) })
	return queue.Want(ctx, f.WebhookEvents...)
}
