package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tiffin/internal/wire"
)

// Errors from Verify. Any other means that the token is bad.
var (
	ErrExpired     = errors.New("the token has expired")
	ErrRevoked     = errors.New("the device credential has been revoked")
	ErrUnavailable = errors.New("what verifies this token cannot be reached now")
)

// Tokens signs and verifies tokens.
type Tokens struct {
	Secret   []byte  // for HS256
	Keys     *KeySet // for RS256 and ES256; nil accepts neither
	Issuer   string  // if set, the iss that every token must have
	Audience string  // if set, an aud that every token must have
}

type claims struct {
	Role Role `json:"role"`
	jwt.RegisteredClaims
}

func (c claims) check() error {
	if !slices.Contains(Roles, c.Role) {
		return fmt.Errorf("the role must be one of %v", Roles)
	}
	if !wire.ValidID(c.Subject) {
		return errors.New("the subject is not an id: " + wire.IDRule)
	}
	return nil
}

// Sign makes an HS256 token for who.
func (t Tokens) Sign(who Identity) (string, error) {
	c := claims{who.Role, jwt.RegisteredClaims{Subject: who.ID, Issuer: t.Issuer, ExpiresAt: jwt.NewNumericDate(who.Expires)}}
	if t.Audience != "" {
		c.Audience = jwt.ClaimStrings{t.Audience}
	}
	if err := c.check(); err != nil {
		return "", err
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString(t.Secret)
}

// Verify returns who the token names. With ErrExpired it does so too, for a token whose only fault is its age.
func (t Tokens) Verify(ctx context.Context, token string) (Identity, error) {
	var c claims
	_, err := jwt.ParseWithClaims(token, &c, func(token *jwt.Token) (any, error) {
		switch {
		case token.Method == jwt.SigningMethodHS256:
			return t.Secret, nil
		case t.Keys == nil:
			return nil, errors.New("the server has no JWKS URL, so it takes HS256 only")
		default:
			return t.Keys.find(ctx, token)
		}
	}, jwt.WithValidMethods([]string{"HS256", "RS256", "ES256"}), jwt.WithoutClaimsValidation())
	if err == nil {
		err = t.validate(c)
	} else if errors.Is(err, jwt.ErrSignatureInvalid) {
		err = errors.New("the token was not signed with this server's secret")
	}
	if err != nil {
		return Identity{}, err
	}
	who := Identity{c.Role, c.Subject, c.ExpiresAt.Time}
	if !time.Now().Before(who.Expires) {
		return who, ErrExpired
	}
	return who, nil
}

// clockSkew is how far an issuer's clock may run ahead of ours before its newest tokens are refused as not valid yet.
const clockSkew = 30 * time.Second

// validate checks every claim except whether the token has expired, which gets no leeway.
func (t Tokens) validate(c claims) error {
	switch {
	case c.ExpiresAt == nil:
		return errors.New("the token has no exp")
	case c.NotBefore != nil && time.Until(c.NotBefore.Time) > clockSkew:
		return jwt.ErrTokenNotValidYet
	case t.Issuer != "" && c.Issuer != t.Issuer:
		return jwt.ErrTokenInvalidIssuer
	case t.Audience != "" && !slices.Contains(c.Audience, t.Audience):
		return jwt.ErrTokenInvalidAudience
	}
	return c.check()
}
