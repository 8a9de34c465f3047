package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"time"

	"tiffin/internal/extract"
)

type serveCmd struct {
	Identity identityFlags `embed:""`
	JWKSURL  string        `env:"TIFFIN_JWKS_URL" name:"jwks-url" placeholder:"URL" help:"Also accept RS256 and ES256 tokens that these keys verify."`

	MQTT      string         `env:"TIFFIN_MQTT" group:"Listeners" default:"127.0.0.1:1883" placeholder:"ADDR" help:"MQTT; \"\" turns it off (default: ${default})."`
	HTTP      string         `env:"TIFFIN_HTTP" group:"Listeners" default:"127.0.0.1:8080" placeholder:"ADDR" help:"The API, the pages, MQTT over WebSocket, health and metrics; \"\" turns it off (default: ${default})."`
	MQTTS     string         `env:"TIFFIN_MQTTS" group:"Listeners" name:"mqtts" placeholder:"ADDR" help:"MQTT over TLS."`
	HTTPS     string         `env:"TIFFIN_HTTPS" group:"Listeners" name:"https" placeholder:"ADDR" help:"All that --http serves, over TLS."`
	Metrics   string         `env:"TIFFIN_METRICS" group:"Listeners" placeholder:"ADDR" help:"/metrics alone, with no token. Keep it from the public."`
	TLSCert   string         `env:"TIFFIN_TLS_CERT" group:"Listeners" placeholder:"FILE" help:"The certificate chain, in PEM. Replace the file to renew it."`
	TLSKey    string         `env:"TIFFIN_TLS_KEY" group:"Listeners" placeholder:"FILE" help:"Its private key, in PEM."`
	PublicURL string         `env:"TIFFIN_PUBLIC_URL" group:"Listeners" placeholder:"URL" help:"Where customers reach the server, for tracking, pay and setup links (default: the --https or --http address)."`
	ProxyFrom []netip.Prefix `env:"TIFFIN_PROXY_FROM" group:"Listeners" placeholder:"CIDR" help:"Load balancers, whose connections begin with a PROXY header."`

	OSM       extract.File  `env:"TIFFIN_OSM" group:"Map" name:"osm" placeholder:"FILE" help:"An .osm.pbf extract, for the base map and for roads."`
	Roads     roadFlags     `embed:""`
	Map       mapFlags      `embed:""`
	Phones    phoneFlags    `embed:""`
	Dispatch  dispatchFlags `embed:""`
	Payments  paymentFlags  `embed:""`
	Webhooks  webhookFlags  `embed:""`
	Ledger    ledgerFlags   `embed:""`
	Rescue    rescueFlags   `embed:""`
	Checkout  checkoutFlags `embed:""`
	Prices    priceFlags    `embed:""`
	Surge     surgeFlags    `embed:""`
	LateAfter time.Duration `env:"TIFFIN_LATE_AFTER" group:"Dispatch" default:"30m" help:"Agents are shown an order as late this long after its food was due."`

	Stores    storeFlags    `embed:""`
	DrainOver time.Duration `env:"TIFFIN_DRAIN_OVER" group:"Cluster" default:"20s" help:"The longest time over which connections are closed after SIGTERM."`

	MaxPacket          int           `env:"TIFFIN_MAX_PACKET" group:"Limits" default:"1048576" help:"Bytes in one MQTT packet."`
	MaxSubscriptions   int           `env:"TIFFIN_MAX_SUBSCRIPTIONS" group:"Limits" default:"1000" help:"Subscriptions on one connection."`
	MaxRate            int           `env:"TIFFIN_MAX_RATE" group:"Limits" default:"500" help:"Packets, and KiB, a second on one connection. Past it, the connection is read more slowly."`
	MaxConnections     int           `env:"TIFFIN_MAX_CONNECTIONS" group:"Limits" placeholder:"N" help:"MQTT connections (default: as many as the limit on open files allows)."`
	MaxHTTPConnections int           `env:"TIFFIN_MAX_HTTP_CONNECTIONS" group:"Limits" name:"max-http-connections" default:"10000" help:"HTTP connections. Past it, the one that has been idle longest is closed."`
	MaxCalls           int           `env:"TIFFIN_MAX_CALLS" group:"Limits" default:"500" help:"HTTP calls a second by one person. A service may make 100 times as many, and an address with no token 20 times."`
	ConnectTimeout     time.Duration `env:"TIFFIN_CONNECT_TIMEOUT" hidden:"" default:"10s" help:"Time for a new connection to send CONNECT."`
	DrainTimeout       time.Duration `env:"TIFFIN_DRAIN_TIMEOUT" group:"Limits" default:"10s" help:"Time for work under way to finish after SIGTERM."`

	generated extract.Source // the demo's city, in place of --osm
}

// streets is nil if there is no extract.
func (c *serveCmd) streets() extract.Source {
	if c.OSM != "" {
		return c.OSM
	}
	return c.generated
}

// Validate is called by kong.
func (c *serveCmd) Validate() error {
	const largestPacket = 1<<28 - 1
	secure := c.MQTTS != "" || c.HTTPS != ""
	for name, address := range c.addresses() {
		if _, _, err := net.SplitHostPort(address); address != "" && err != nil {
			return fmt.Errorf("--%s takes HOST:PORT, or :PORT for every interface, not %q", name, address)
		}
	}
	public, err := url.Parse(c.PublicURL)
	switch {
	case secure && (c.TLSCert == "" || c.TLSKey == ""):
		return errors.New("--mqtts and --https need --tls-cert and --tls-key")
	case !secure && (c.TLSCert != "" || c.TLSKey != ""):
		return errors.New("a certificate was given, but neither --mqtts nor --https, so nothing would be encrypted")
	case c.HTTP == "" && c.HTTPS == "":
		return errors.New("the API needs --http or --https")
	case c.PublicURL != "" && (err != nil || public.Host == "" || public.Scheme != "http" && public.Scheme != "https"):
		return errors.New("--public-url must look like https://track.example.com")
	case c.MaxPacket < 1024 || c.MaxPacket > largestPacket:
		return errors.New("--max-packet must be from 1024 to 268435455")
	case c.MaxCalls < 1 || c.MaxCalls > 1_000_000:
		return errors.New("--max-calls must be from 1 to 1000000")
	case c.MaxHTTPConnections < 1 || c.MaxSubscriptions < 1 || c.MaxRate < 1 || c.MaxConnections < 0 || c.ConnectTimeout <= 0 || c.DrainTimeout <= 0 || c.LateAfter <= 0:
		return errors.New("every limit must be above 0")
	}
	_, badStyle := c.Map.sources()
	return errors.Join(badStyle, c.Checkout.check(), c.Ledger.check(), c.Rescue.check(), c.Stores.check(), c.Dispatch.check(), c.Webhooks.check(), c.Surge.check(), c.Prices.check())
}

func (c *serveCmd) Run(ctx context.Context) error {
	tokens, err := c.Identity.tokens()
	if err != nil {
		return err
	}
	n, err := startNode(ctx, c, tokens)
	if err != nil && ctx.Err() != nil {
		slog.Info("stopped while starting")
		return nil //nolint:nilerr // it was asked to stop, and has
	} else if err != nil {
		return err
	}
	if c.PublicURL == "" && n.listeners.everywhere() {
		slog.Warn("tracking and pay links will open only on this machine; set --public-url", "links", n.links.Base)
	}
	slog.Info("ready", n.listeners.addresses()...)
	<-ctx.Done()
	slog.Info("draining")
	return n.stop()
}
