package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"
)

// A KeySet is an identity provider's public keys, fetched again every few minutes and whenever a token names a new one.
type KeySet struct{ keys keyfunc.Keyfunc }

// fetchFailed is the context key of a *bool, through which a failed fetch tells the lookup that caused it.
type fetchFailed struct{}

// NewKeySet keeps the keys at address current until ctx ends. A provider that is down does not stop the start.
func NewKeySet(ctx context.Context, address string) (*KeySet, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("the JWKS URL: %w", err)
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if local := ip.IsLoopback() || u.Hostname() == "localhost"; u.Scheme != "https" && (u.Scheme != "http" || !local) {
		return nil, errors.New("the JWKS URL must be https: over plain HTTP anyone on the path could swap the keys")
	}
	keys, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{address}, keyfunc.Override{
		HTTPTimeout:       5 * time.Second,
		RefreshInterval:   5 * time.Minute,
		RefreshUnknownKID: rate.NewLimiter(rate.Every(2*time.Second), 2),
		RateLimitWaitMax:  5 * time.Second,
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
			return func(ctx context.Context, err error) {
				slog.Warn("cannot fetch the JWKS", "error", err)
				if failed, ok := ctx.Value(fetchFailed{}).(*bool); ok {
					*failed = true
				}
			}
		},
	})
	return &KeySet{keys}, err
}

// find returns the token's key. It calls a key unknown only if the provider has just said so: a phone that is told
// "bad credentials" stops trying.
func (k *KeySet) find(ctx context.Context, token *jwt.Token) (any, error) {
	var failed bool
	ctx = context.WithValue(ctx, fetchFailed{}, &failed)
	// A token that names no key is tried against them all, so it needs a fetch only while there are none.
	if kid, named := token.Header["kid"].(string); named || k.empty(ctx) {
		_, err := k.keys.Storage().KeyRead(ctx, kid)
		switch unknown := errors.Is(err, jwkset.ErrKeyNotFound) && !failed; {
		case unknown && named:
			return nil, errors.New("the JWKS has no key with the token's kid")
		case !unknown && err != nil:
			return nil, ErrUnavailable
		}
	}
	return k.keys.KeyfuncCtx(ctx)(token)
}

func (k *KeySet) empty(ctx context.Context) bool {
	keys, _ := k.keys.Storage().KeyReadAll(ctx) // they are in memory
	return len(keys) == 0
}
