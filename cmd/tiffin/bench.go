package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/bench"
	"tiffin/internal/client"
)

type benchCmd struct {
	MQTT      client.Endpoint `group:"Server" default:"tcp://127.0.0.1:1883" placeholder:"URL" help:"Where riders connect: tcp://, tls://, ws:// or wss://. HOST:PORT means tcp (default: ${default})."`
	WatchMQTT client.Endpoint `group:"Server" placeholder:"URL" help:"Where watchers connect, such as another node (default: --mqtt)."`
	HTTP      string          `group:"Server" default:"http://127.0.0.1:8080" placeholder:"URL" help:"The API (default: ${default})."`
	CA        string          `group:"Server" placeholder:"FILE" help:"Trust this certificate authority, in PEM, instead of the system's."`
	Identity  identityFlags   `group:"Server" embed:""`

	Riders   int           `group:"Load" default:"100" help:"Riders. Each has one order and one watcher."`
	Maps     int           `group:"Load" placeholder:"N" help:"Live maps to keep open at --http, each with every rider in view."`
	Rate     int           `group:"Load" placeholder:"N" help:"Fixes a second, from all riders together (default: one for each rider)."`
	Duration time.Duration `group:"Load" default:"10s" help:"How long to send for."`
	QoS      byte          `group:"Load" name:"qos" default:"1" help:"The riders' QoS: 0, 1 or 2."`
}

// Validate is called by kong.
func (c *benchCmd) Validate() error {
	api, err := url.Parse(c.api())
	switch {
	case err != nil || api.Hostname() == "" || api.Scheme != "http" && api.Scheme != "https":
		return errors.New("--http must look like https://track.example.com")
	case c.Riders < 1 || c.Riders > 1_000_000:
		return errors.New("--riders must be from 1 to 1000000")
	case c.Rate < 0 || c.Rate > c.Riders*bench.MaxPerRider:
		return fmt.Errorf("--rate must be from 1 to %d, which is %d for each of --riders", c.Riders*bench.MaxPerRider, bench.MaxPerRider)
	case c.Maps < 0 || c.Maps > 10_000:
		return errors.New("--maps must be from 0 to 10000")
	case c.Duration <= 0:
		return errors.New("--duration must be above 0")
	case c.QoS > 2:
		return errors.New("--qos must be 0, 1 or 2")
	}
	return nil
}

func (c *benchCmd) Run(ctx context.Context) error {
	debug.SetGCPercent(400) // each collection delays the watchers here, and shows as the server's latency
	ctx, stop := outliveTerminal(ctx)
	defer stop()
	tokens, source, err := c.tokens()
	if err != nil {
		return err
	}
	secure, err := c.trust()
	if err != nil {
		return fmt.Errorf("--ca: %w", err)
	}
	err = bench.Run(ctx, bench.Config{
		Client: client.New(c.api(), tokens, c.Duration+12*time.Hour, secure), MQTT: c.MQTT, WatchMQTT: cmp.Or(c.WatchMQTT, c.MQTT),
		Riders: c.Riders, Maps: c.Maps, Rate: cmp.Or(c.Rate, c.Riders), Duration: c.Duration, QoS: c.QoS, Progress: os.Stderr, Report: os.Stdout,
	})
	if errors.Is(err, client.ErrToken) {
		return fmt.Errorf("%w\nit was signed with %s, which must be the server's secret; --issuer and --audience must be the server's too", err, source)
	}
	return err
}

func (c *benchCmd) api() string {
	if !strings.Contains(c.HTTP, "://") {
		return "http://" + c.HTTP
	}
	return c.HTTP
}

// tokens never generates a secret, which no server would know. It also says where the secret came from.
func (c *benchCmd) tokens() (tokens auth.Tokens, source string, err error) {
	if source = "TIFFIN_SECRET"; os.Getenv(source) == "" {
		source = filepath.Join(c.Identity.Data, "secret")
		if _, err := os.Stat(source); err != nil {
			return tokens, "", fmt.Errorf("the server's secret is needed: set TIFFIN_SECRET, or point --data at the server's folder (%w)", err)
		}
	}
	tokens, err = c.Identity.tokens()
	return tokens, source, err
}

func (c *benchCmd) trust() (*tls.Config, error) {
	if c.CA == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(c.CA)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate in PEM", c.CA)
	}
	return &tls.Config{RootCAs: roots}, nil
}
