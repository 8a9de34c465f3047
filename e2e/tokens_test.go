package e2e

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
)

// runTiffin runs a command to its end. An empty secret is none.
func runTiffin(t *testing.T, secret string, args ...string) (stdout, stderr []byte, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env, cmd.Dir, cmd.Stderr = []string{"TIFFIN_SECRET=" + secret, "GORACE=atexit_sleep_ms=0"}, t.TempDir(), &complaint
	stdout, err = cmd.Output()
	return stdout, complaint.Bytes(), err
}

// signedAs is an agent's token, but for these claims. A nil claim is left out.
func signedAs(t *testing.T, method jwt.SigningMethod, key any, kid string, changes object) string {
	claims := jwt.MapClaims{"role": "agent", "sub": "support", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	unsigned := jwt.NewWithClaims(method, claims)
	if kid != "" {
		unsigned.Header["kid"] = kid
	}
	signed, err := unsigned.SignedString(key)
	must(t, err)
	return signed
}

// A reception is how a token is met: the status over HTTP, and the CONNACK's code in MQTT 3.1.1 and 5.
type reception struct {
	status int
	v4, v5 byte
}

var (
	tokenAccepted = reception{http.StatusOK, 0, 0}
	tokenRefused  = reception{http.StatusUnauthorized, 4, rcBadPassword}
	tokenTooOld   = reception{http.StatusUnauthorized, 5, rcNotAuthorized}
)

func (n *node) expectReception(what, token string, want reception) {
	n.t.Helper()
	a := n.try(token, "GET", "/v1/riders?lat=0&lon=0", nil)
	if got := (reception{a.status, n.knock(4, token), n.knock(5, token)}); got != want {
		n.t.Errorf("%s: %+v, not %+v; %s", what, got, want, a.body)
	}
}

func TestTheTokenCommandPrintsOnlyATokenThatTheServerAccepts(t *testing.T) {
	t.Parallel()
	mint := func(secret string, flags ...string) string {
		t.Helper()
		out, complaint, err := runTiffin(t, secret, append([]string{"token", "--role", "agent", "--id", "support"}, flags...)...)
		if err != nil || len(complaint) > 0 || len(strings.Fields(string(out))) != 1 {
			t.Fatalf("%v: %q, %q", err, out, complaint)
		}
		return strings.TrimSuffix(string(out), "\n")
	}
	serve(t).expectReception("with the secret in the environment", mint(secret), tokenAccepted)

	n := newNode(t)
	early := mint("", "--data", n.data)
	cmd := exec.Command(binary, "serve", "--data", n.data, "--mqtt", n.mqtt, "--http", n.http)
	cmd.Env, cmd.Stderr = []string{}, &n.log
	must(t, cmd.Start())
	n.cmd, n.exited = cmd, make(chan struct{})
	go func() { _ = cmd.Wait(); close(n.exited) }()
	n.awaitReady()
	n.expectReception("made before the server first ran", early, tokenAccepted)
	n.expectReception("made while it runs", mint("", "--data", n.data), tokenAccepted)
	n.expectReception("from another folder's secret", mint(""), tokenRefused)

	for says, c := range map[string]struct {
		secret string
		args   []string
	}{
		"at least 32":    {strings.Repeat("x", 31), []string{"token", "--role", "agent", "--id", "a"}},
		"holds 5 bytes":  {"short", []string{"serve", "--mqtt", n.mqtt, "--http", n.http}},
		"must be one of": {secret, []string{"token", "--role", "admin", "--id", "a"}},
		"not an id":      {secret, []string{"token", "--role", "rider", "--id", "a/b"}},
		"--ttl must be":  {secret, []string{"token", "--role", "rider", "--id", "a", "--ttl", "0s"}},
	} {
		if out, complaint, err := runTiffin(t, c.secret, c.args...); err == nil || len(out) > 0 || !bytes.Contains(complaint, []byte(says)) {
			t.Errorf("%v: %v, %q, %q", c.args, err, out, complaint)
		}
	}
}

func TestATokenNeedsTheRightSignatureAndClaims(t *testing.T) {
	t.Parallel()
	n := serve(t, "--issuer", "accounts", "--audience", "tiffin")
	claims := object{"iss": "accounts", "aud": "tiffin"}
	for what, c := range map[string]struct {
		claim string
		value any
		want  reception
	}{
		"one audience of several":    {"aud", []string{"shop", "tiffin"}, tokenAccepted},
		"from a clock that is ahead": {"nbf", time.Now().Add(20 * time.Second).Unix(), tokenAccepted},
		"good for centuries":         {"exp", 99_999_999_999, tokenAccepted},
		"expired":                    {"exp", time.Now().Add(-time.Second).Unix(), tokenTooOld},
		"not valid yet":              {"nbf", time.Now().Add(time.Hour).Unix(), tokenRefused},
		"another issuer":             {"iss", "elsewhere", tokenRefused},
		"no issuer":                  {"iss", nil, tokenRefused},
		"another audience":           {"aud", "shop", tokenRefused},
		"no audience":                {"aud", nil, tokenRefused},
		"no expiry":                  {"exp", nil, tokenRefused},
		"no role":                    {"role", nil, tokenRefused},
		"an unknown role":            {"role", "admin", tokenRefused},
		"no subject":                 {"sub", nil, tokenRefused},
		"a wildcard for a subject":   {"sub", "+", tokenRefused},
	} {
		changed := maps.Clone(claims)
		changed[c.claim] = c.value
		n.expectReception(what, signedAs(t, jwt.SigningMethodHS256, []byte(secret), "", changed), c.want)
	}
	n.expectReception("another secret", signedAs(t, jwt.SigningMethodHS256, []byte(secret+"!"), "", claims), tokenRefused)
	n.expectReception("HS512", signedAs(t, jwt.SigningMethodHS512, []byte(secret), "", claims), tokenRefused)
	n.expectReception("alg none", signedAs(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", claims), tokenRefused)
	n.expectReception("ES256 without a JWKS", signedAs(t, jwt.SigningMethodES256, newECKey(t), "k", claims), tokenRefused)

	minted, _, err := runTiffin(t, secret, "token", "--role", "agent", "--id", "a", "--issuer", "accounts", "--audience", "tiffin")
	must(t, err)
	n.expectReception("from the token command", strings.TrimSpace(string(minted)), tokenAccepted)
}

func newECKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

// An identityProvider serves a JWKS. It is down until it has one.
type identityProvider struct {
	url  string
	jwks atomic.Pointer[jwkset.JWKSMarshal]
}

func newIdentityProvider(t *testing.T) *identityProvider {
	p := &identityProvider{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if jwks := p.jwks.Load(); jwks == nil {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			_, _ = w.Write(encode(jwks))
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *identityProvider) offer(t *testing.T, keys map[string]crypto.Signer) {
	var jwks jwkset.JWKSMarshal
	for kid, key := range keys {
		jwk, err := jwkset.NewJWKFromKey(key.Public(), jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: kid}})
		must(t, err)
		jwks.Keys = append(jwks.Keys, jwk.Marshal())
	}
	p.jwks.Store(&jwks)
}

func TestAnIdentityProvidersKeysAreUsedAsTheyRotate(t *testing.T) {
	t.Parallel()
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	ecKey, nextKey, provider := newECKey(t), newECKey(t), newIdentityProvider(t)
	provider.offer(t, map[string]crypto.Signer{"rsa": rsaKey, "ec": ecKey})
	n := serve(t, "--jwks-url", provider.url)

	retired := signedAs(t, jwt.SigningMethodES256, ecKey, "ec", nil)
	n.expectReception("ES256", retired, tokenAccepted)
	n.expectReception("RS256", signedAs(t, jwt.SigningMethodRS256, rsaKey, "rsa", nil), tokenAccepted)
	n.expectReception("no kid", signedAs(t, jwt.SigningMethodRS256, rsaKey, "", nil), tokenAccepted)
	n.expectReception("HS256 still", agent, tokenAccepted)
	n.expectReception("a known kid on another key", signedAs(t, jwt.SigningMethodES256, nextKey, "ec", nil), tokenRefused)
	n.expectReception("the kid of another kind of key", signedAs(t, jwt.SigningMethodES256, ecKey, "rsa", nil), tokenRefused)
	n.expectReception("alg none", signedAs(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "rsa", nil), tokenRefused)
	public, err := x509.MarshalPKIXPublicKey(rsaKey.Public())
	must(t, err)
	for _, key := range [][]byte{public, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})} {
		n.expectReception("HS256 with the public key", signedAs(t, jwt.SigningMethodHS256, key, "rsa", nil), tokenRefused)
	}

	provider.offer(t, map[string]crypto.Signer{"next": nextKey})
	current := signedAs(t, jwt.SigningMethodES256, nextKey, "next", nil)
	n.expectReception("a new key", current, tokenAccepted)
	if code := n.knock(5, retired); code != rcBadPassword {
		t.Errorf("a retired key got %#x", code)
	}
	provider.jwks.Store(nil)
	n.expectReception("a known key while the provider is down", current, tokenAccepted)
}

func TestAnIdentityProviderThatIsDownIsNotBadCredentials(t *testing.T) {
	t.Parallel()
	for name, kid := range map[string]string{"a token that names its key": "k", "a token that does not": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			key, provider := newECKey(t), newIdentityProvider(t)
			n := serve(t, "--jwks-url", provider.url)
			signed := signedAs(t, jwt.SigningMethodES256, key, kid, nil)
			if code := n.knock(5, signed); code != rcUnavailable {
				t.Errorf("CONNACK %#x", code)
			}
			if a := n.try(signed, "GET", "/v1/riders/r1", nil); a.status != http.StatusServiceUnavailable || problemCode(t, a) != "unavailable" || a.header.Get("Retry-After") == "" {
				t.Errorf("%d %v %s", a.status, a.header, a.body)
			}
			provider.offer(t, map[string]crypto.Signer{"k": key})
			n.expectReception("once it is back", signed, tokenAccepted)
		})
	}
}
