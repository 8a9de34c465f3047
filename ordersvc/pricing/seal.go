package pricing

import (
	"bytes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/crypto/chacha20poly1305"

	"tiffin/internal/wire"
)

// A quote's id is idPrefix and then, in base64, a nonce and the encryption of a head, its lines, and the ids of the
// customer and the restaurant with a space between. The 1 is the format's version.
const idPrefix = "q1_"

type sealedHead struct {
	Pickup, Dropoff                 wire.Place
	QuotedAt, ExpiresAt, PromisedAt int64
	Tax                             int64
	DeliveryFee, SurgeFee           uint32
	Currency                        [3]byte
	Lines                           uint8
}

// A sealedLine has the same size whatever its dish is called.
type sealedLine struct {
	Dish     uint64
	Price    uint32
	Quantity uint16
}

func digest(dish string) uint64 { return xxhash.Sum64String(dish) }

// newSeal's nonces are long enough to be drawn at random for any number of quotes.
func newSeal(secret []byte) cipher.AEAD {
	key, _ := hkdf.Key(sha256.New, secret, nil, "quote "+idPrefix, chacha20poly1305.KeySize) // these fail only on a wrong size
	seal, _ := chacha20poly1305.NewX(key)
	return seal
}

var encoding = base64.RawURLEncoding

func (s *Quotes) sealed(q Quote) (id, key string) {
	plain, _ := binary.Append(nil, binary.BigEndian, sealedHead{ // it fails only on a type of no fixed size
		q.Pickup, q.Dropoff, q.QuotedAt, q.ExpiresAt, q.PromisedAt, q.Tax, uint32(q.DeliveryFee), uint32(q.SurgeFee),
		[3]byte([]byte(q.Currency)), uint8(len(q.Items)),
	})
	for _, line := range q.Items {
		plain, _ = binary.Append(plain, binary.BigEndian, sealedLine{digest(line.ID), uint32(line.Price), uint16(line.Quantity)})
	}
	plain = append(plain, q.Customer+" "+q.Restaurant...)
	nonce := make([]byte, s.seal.NonceSize())
	rand.Read(nonce)
	return idPrefix + encoding.EncodeToString(s.seal.Seal(nonce, nonce, plain, nil)), encoding.EncodeToString(nonce)
}

// unsealed returns a quote without its items.
func (s *Quotes) unsealed(id string) (q Quote, lines []sealedLine, ok bool) {
	sealed, _ := encoding.DecodeString(strings.TrimPrefix(id, idPrefix))
	size := s.seal.NonceSize()
	if len(sealed) < size || id != idPrefix+encoding.EncodeToString(sealed) { // a quote has one spelling
		return q, nil, false
	}
	plain, err := s.seal.Open(nil, sealed[:size], sealed[size:], nil)
	rest := bytes.NewBuffer(plain)
	var h sealedHead
	if err != nil || binary.Read(rest, binary.BigEndian, &h) != nil {
		return q, nil, false
	}
	lines = make([]sealedLine, h.Lines)
	err = binary.Read(rest, binary.BigEndian, lines)
	q = Quote{
		ID: id, Key: encoding.EncodeToString(sealed[:size]), Pickup: h.Pickup, Dropoff: h.Dropoff,
		QuotedAt: h.QuotedAt, ExpiresAt: h.ExpiresAt, PromisedAt: h.PromisedAt,
		Currency: string(h.Currency[:]), DeliveryFee: int64(h.DeliveryFee), SurgeFee: int64(h.SurgeFee), Tax: h.Tax,
	}
	q.Customer, q.Restaurant, _ = strings.Cut(rest.String(), " ")
	return q, lines, err == nil
}
