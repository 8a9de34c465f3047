package auth

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tiffin/internal/wire"
)

func FuzzSignedClaimsAreRefusedOrNameSomeoneUntilTheirTime(f *testing.F) {
	f.Add(`{"alg":"HS256"}`, `{"role":"rider","sub":"r1","exp":9000000000}`)
	f.Add(`{"alg":"HS256"}`, `{"role":"device","sub":"a/b","exp":"1e30","nbf":-1e30,"aud":[1]}`)
	f.Add(`{"alg":"none"}`, `{"role":"service","sub":"s","exp":9000000000}`)
	f.Add(`{"alg":"HS256"}`, `{"role":"rider","sub":"r1","exp":-1e19}`)
	tokens, encode := Tokens{Secret: []byte("a secret for tests, of at least 32 bytes")}, base64.RawURLEncoding.EncodeToString
	f.Fuzz(func(t *testing.T, header, claims string) {
		signed := encode([]byte(header)) + "." + encode([]byte(claims))
		signature, _ := jwt.SigningMethodHS256.Sign(signed, tokens.Secret)
		who, err := tokens.Verify(t.Context(), signed+"."+encode(signature))
		if err != nil {
			return
		}
		var stated struct{ Exp json.Number }
		_ = json.Unmarshal([]byte(claims), &stated)
		if exp, _ := stated.Exp.Float64(); !slices.Contains(Roles, who.Role) || !wire.ValidID(who.ID) || exp < float64(time.Now().Unix()-60) {
			t.Errorf("it names %+v", who)
		}
		signature[0]++
		if _, err := tokens.Verify(t.Context(), signed+"."+encode(signature)); err == nil {
			t.Error("it passes with another signature")
		}
	})
}
