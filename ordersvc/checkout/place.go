package checkout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/base32"
	"errors"
	"net/http"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
	"tiffin/ordersvc/pricing"
)

// Quotes knows the quotes that have been given.
type Quotes interface {
	// Open returns a quote, or a problem unless it is the caller's.
	Open(ctx context.Context, who auth.Identity, id string) (pricing.Quote, pricing.Admission, error)
}

var (
	errOff = api.Fail(http.StatusNotImplemented,
		"checkout is off, because this server was started without --payments").WithCode("checkout_off")
	errKeyReused = api.Fail(http.StatusUnprocessableEntity,
		"this Idempotency-Key was sent before with another quote; each checkout needs a key of its own").WithCode("key_reused")
	errRepeat = errors.New("the key or the quote has made an order already")
)

// An order's id is the start of a digest of its key. Without i, l, o and u, it can be read out over the phone.
var letters = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz")

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return letters.EncodeToString(sum[:20])
}

// A key is an Idempotency-Key, which belongs to its sender, and what came with it.
type key struct{ caller, id, digest string }

// Place makes the order of a quote, or returns, as it is now, the one that this key or this quote has made.
func (s *Service) Place(ctx context.Context, who auth.Identity, idempotencyKey, quote string) (o wire.Order, created bool, err error) {
	if s.Provider == nil {
		return o, false, errOff
	}
	k := key{string(who.Role) + " " + who.ID, idempotencyKey, digest(quote)}
	o, created, err = s.placeNew(ctx, who, k, quote)
	if err != nil { // a key that has made an order gets it, whatever has become of the quote since
		if made, found := s.orderOf(ctx, k); !errors.Is(found, sql.ErrNoRows) {
			return made, false, found
		}
	}
	return o, created, err
}

func (s *Service) placeNew(ctx context.Context, who auth.Identity, k key, quote string) (o wire.Order, created bool, err error) {
	q, admit, err := s.Quotes.Open(ctx, who, quote)
	if err != nil {
		return o, false, err
	}
	o = wire.Order{
		ID: digest(k.caller + " " + k.id)[:16], Customer: q.Customer, Restaurant: q.Restaurant, Pickup: q.Pickup, Dropoff: q.Dropoff,
		Bill: &q.Bill, Rescue: q.Rescue, PromisedAt: s.now() + q.Promise().Milliseconds(),
	}
	o, err = s.Orders.Place(ctx, who, o, func(tx database.Tx, o wire.Order) error {
		if err := s.use(ctx, tx, k, q, o); err != nil {
			return err
		}
		return admit(tx)
	})
	if !errors.Is(err, errRepeat) {
		if err == nil {
			steps.WithLabelValues("placed").Inc()
		}
		return o, err == nil, err
	}
	// If it was the quote that was used, the key is now that order's too. If it was the key, this changes nothing.
	err = s.DB.Exec(ctx, `INSERT INTO checkout_keys (caller, id, digest, order_id) SELECT $1, $2, $3, order_id FROM checkouts WHERE quote = $4
			ON CONFLICT DO NOTHING`, k.caller, k.id, k.digest, q.Key)
	if err != nil {
		return o, false, err
	}
	o, err = s.orderOf(ctx, k)
	return o, false, err
}

// use returns errRepeat unless both the key and the quote are new.
func (s *Service) use(ctx context.Context, tx database.Tx, k key, q pricing.Quote, o wire.Order) error {
	newKey, err := tx.ExecContext(ctx, `INSERT INTO checkout_keys (caller, id, digest, order_id) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		k.caller, k.id, k.digest, o.ID)
	if err != nil {
		return err
	}
	newQuote, err := tx.Changed(ctx, `INSERT INTO checkouts (order_id, quote, session, payment, check_at, timer_at) VALUES ($1, $2, 'null', '', $3, 0)
		ON CONFLICT DO NOTHING`, o.ID, q.Key, s.nextCheck(o, o.PlacedAt))
	if err != nil {
		return err
	}
	if n, err := newKey.RowsAffected(); err != nil || n == 0 || !newQuote {
		return cmp.Or(err, errRepeat)
	}
	return nil
}

// orderOf returns sql.ErrNoRows for a key that has made no order.
func (s *Service) orderOf(ctx context.Context, k key) (wire.Order, error) {
	var digest, order string
	err := s.DB.QueryRowContext(ctx, `SELECT digest, order_id FROM checkout_keys WHERE caller = $1 AND id = $2`, k.caller, k.id).Scan(&digest, &order)
	switch {
	case err != nil:
		return wire.Order{}, err
	case digest != k.digest:
		return wire.Order{}, errKeyReused
	}
	return s.Orders.Order(ctx, order)
}
