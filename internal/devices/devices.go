// Package devices owns the credentials of riders' phones that run a stock app. One never expires, sends its rider's
// fixes and nothing else, and is stored only as a hash.
package devices

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/database"
)

// Migrations is the schema of the database that New takes.
//
//go:embed migrations
var Migrations embed.FS

// patience is how long a check waits for the database.
const patience = 5 * time.Second

// A Device is one credential, without its secret.
type Device struct {
	ID        string `json:"id"`
	Rider     string `json:"rider"`
	Name      string `json:"name,omitempty"`
	CreatedAt int64  `json:"created_at"`
	RevokedAt int64  `json:"revoked_at,omitempty"`
}

// A Registry makes, checks and revokes credentials.
type Registry struct {
	db    *database.DB
	alone bool // there are no other nodes
	holds
}

// New makes a registry, which must Run.
func New(db *database.DB, alone bool) *Registry {
	return &Registry{db: db, alone: alone, byDevice: map[string][]*Hold{}, reading: make(chan struct{}, 1)}
}

// digest needs no salt or stretching: a credential is 128 random bits.
func digest(credential string) (id, hash string) {
	sum := sha256.Sum256([]byte(credential))
	hash = hex.EncodeToString(sum[:])
	return hash[:16], hash
}

func (r *Registry) create(ctx context.Context, rider, name string) (d Device, credential string, err error) {
	credential = auth.DevicePrefix + rand.Text()
	id, hash := digest(credential)
	d = Device{ID: id, Rider: rider, Name: name, CreatedAt: time.Now().UnixMilli()}
	return d, credential, r.db.Exec(ctx, `INSERT INTO devices (id, hash, rider, name, created_at, revoked_at, revocation) VALUES ($1, $2, $3, $4, $5, 0, 0)`,
		id, hash, rider, name, d.CreatedAt)
}

// Verify returns whose fixes a credential may send. With auth.ErrRevoked it returns whose it could.
func (r *Registry) Verify(ctx context.Context, credential string) (auth.Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	const century = 100 * 365 * 24 * time.Hour
	who := auth.Identity{Role: auth.Device, Expires: time.Now().Add(century)}
	id, hash := digest(credential)
	var revokedAt int64
	switch err := r.db.QueryRowContext(ctx, `SELECT rider, revoked_at FROM devices WHERE id = $1 AND hash = $2`, id, hash).Scan(&who.ID, &revokedAt); {
	case errors.Is(err, sql.ErrNoRows):
		return auth.Identity{}, errors.New("there is no such device credential")
	case err != nil:
		return auth.Identity{}, fmt.Errorf("%w: %w", auth.ErrUnavailable, err)
	case revokedAt != 0:
		return who, auth.ErrRevoked
	}
	return who, nil
}

// list and revoke take all of a rider's devices if id is "".
const chosen = `rider = $1 AND $2 IN ('', id)`

func (r *Registry) list(ctx context.Context, rider, id string) ([]Device, error) {
	return database.All(ctx, r.db, func(row database.Row) (d Device, err error) {
		err = row.Scan(&d.ID, &d.Rider, &d.Name, &d.CreatedAt, &d.RevokedAt)
		return d, err
	}, `SELECT id, rider, name, created_at, revoked_at FROM devices WHERE `+chosen+` ORDER BY created_at DESC, id`, rider, id)
}

// revoke returns when no node will take another fix from the devices.
func (r *Registry) revoke(ctx context.Context, rider, id string) error {
	err := r.db.Write(ctx, func(tx database.Tx) error {
		if err := tx.Lock(ctx, "revocations"); err != nil {
			return err
		}
		// The number follows the clock, so that one which a failover or a restore has lost is not used again: a node that
		// had seen it would pass over the new revocation.
		_, err := tx.ExecContext(ctx, `UPDATE devices SET revoked_at = $3,
			revocation = (SELECT CASE WHEN MAX(revocation) < $3 THEN $3 ELSE MAX(revocation) + 1 END FROM devices)
			WHERE revoked_at = 0 AND `+chosen, rider, id, time.Now().UnixMilli())
		return err
	})
	if err != nil {
		return err
	}
	if !r.alone {
		time.Sleep(trustFor)
	}
	return r.readRevocations(ctx, time.Now())
}
