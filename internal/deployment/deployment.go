// Package deployment names the deployment that a database belongs to, so that no other uses its Redis or its Kafka
// topics. Two that did would show each other's riders, and trim each other's journal. The name stays with the data
// through a backup or a move.
package deployment

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"

	"tiffin/internal/database"
)

// Migrations is the schema that holds the name.
//
//go:embed migrations
var Migrations embed.FS

// format rises when older nodes must no longer start on what newer ones keep in Redis or Kafka.
const format = 1

// A Stamp is what a deployment leaves in a store, to say that it is theirs.
type Stamp struct {
	V  int    `json:"v"`
	ID string `json:"deployment"`
}

// StampOf names a database's deployment, if it is new.
func StampOf(ctx context.Context, db *database.DB) (Stamp, error) {
	s := Stamp{V: format}
	err := db.QueryRowContext(ctx, `SELECT id FROM deployment`).Scan(&s.ID)
	if err != nil || s.ID != "" {
		return s, err
	}
	err = db.Write(ctx, func(tx database.Tx) error { // another node may be first
		return tx.QueryRowContext(ctx, `UPDATE deployment SET id = coalesce(nullif(id, ''), $1) RETURNING id`, rand.Text()).Scan(&s.ID)
	})
	return s, err
}

// Text is the stamp as it is stored.
func (s Stamp) Text() []byte {
	text, _ := json.Marshal(s)
	return text
}

// ErrTaken means that a store has somebody else's stamp.
var ErrTaken = errors.New("it belongs to another deployment, whose database is not this one")

// Check says why a store with that stamp can't be used by this one's deployment.
func (s Stamp) Check(stored []byte) error {
	var theirs Stamp
	err := json.Unmarshal(stored, &theirs)
	if theirs.V > format {
		return fmt.Errorf("it has format %d, and this tiffin reads up to %d; run a newer one", theirs.V, format)
	} else if err != nil || theirs.ID != s.ID {
		return ErrTaken
	}
	return nil
}

// NoteMove records, in the transaction that fills a database, the digest of the file that it is a copy of.
func NoteMove(ctx context.Context, tx database.Tx, digest string) error {
	_, err := tx.ExecContext(ctx, `UPDATE deployment SET moved_from = $1`, digest)
	return err
}

// MovedFrom is what NoteMove recorded, or "" if that can't be read, as in a database that is empty.
func MovedFrom(ctx context.Context, db *database.DB) string {
	digest, _ := database.Column[string](db.QueryRowContext(ctx, `SELECT moved_from FROM deployment`))
	return digest
}
