package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/client"
)

// apiFlags are shared by the commands that call a running server, with tokens that they sign themselves.
type apiFlags struct {
	HTTP     string        `group:"Server" default:"http://127.0.0.1:8080" placeholder:"URL" help:"The API (default: ${default})."`
	CA       string        `group:"Server" placeholder:"FILE" help:"Trust this certificate authority, in PEM, instead of the system's."`
	Identity identityFlags `group:"Server" embed:""`
}

// use runs do with a client whose tokens are good for ttl.
func (c *apiFlags) use(ttl time.Duration, do func(*client.Client) error) error {
	if api, err := url.Parse(c.api()); err != nil || api.Hostname() == "" || api.Scheme != "http" && api.Scheme != "https" {
		return errors.New("--http must look like https://track.example.com")
	}
	tokens, source, err := c.tokens()
	if err != nil {
		return err
	}
	secure, err := c.trust()
	if err != nil {
		return fmt.Errorf("--ca: %w", err)
	}
	err = do(client.New(c.api(), tokens, ttl, secure))
	if errors.Is(err, client.ErrToken) {
		return fmt.Errorf("%w\nit was signed with %s, which must be the server's secret; --issuer and --audience must be the server's too", err, source)
	}
	return err
}

func (c *apiFlags) api() string {
	if !strings.Contains(c.HTTP, "://") {
		return "http://" + c.HTTP
	}
	return c.HTTP
}

// tokens never generates a secret, which no server would know. It also says where the secret came from.
func (c *apiFlags) tokens() (tokens auth.Tokens, source string, err error) {
	if source = "TIFFIN_SECRET"; os.Getenv(source) == "" {
		source = filepath.Join(c.Identity.Data, "secret")
		if _, err := os.Stat(source); err != nil {
			return tokens, "", fmt.Errorf("the server's secret is needed: set TIFFIN_SECRET, or point --data at the server's folder (%w)", err)
		}
	}
	tokens, err = c.Identity.tokens()
	return tokens, source, err
}

func (c *apiFlags) trust() (*tls.Config, error) {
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
