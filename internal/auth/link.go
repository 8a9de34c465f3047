package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"tiffin/internal/wire"
)

// Links makes and checks tracking links. A link is derived from the secret, so no store ever holds one.
type Links struct {
	Secret []byte
	Base   string // the URL at which customers reach the server, without a trailing slash
}

// Show returns the order as who may see it: with its tracking link, unless that would outlive their right to watch.
func (l Links) Show(who Identity, o wire.Order) wire.Order {
	if who.Role != Rider && who.Role != Restaurant {
		o.TrackURL = l.Base + "/track/" + l.key(o.ID)
	}
	return o
}

// Open returns the id of the order that a link's last segment opens.
func (l Links) Open(key string) (order string, ok bool) {
	encoded, _, _ := strings.Cut(key, ".")
	id, _ := base64.RawURLEncoding.DecodeString(encoded)
	return string(id), hmac.Equal([]byte(key), []byte(l.key(string(id))))
}

func (l Links) key(order string) string {
	mac := hmac.New(sha256.New, l.Secret)
	mac.Write([]byte("track " + order)) // no JWT's signed part holds a space, so a link can't sign a token
	return base64.RawURLEncoding.EncodeToString([]byte(order)) + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}
