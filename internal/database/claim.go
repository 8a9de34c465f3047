package database

import (
	"context"
	"database/sql"
	"errors"
)

// A Claim shows other nodes that this one uses a PostgreSQL database. It catches a mistake at the start; it is not kept
// through a restart of the database.
type Claim struct{ conn *sql.Conn }

// Claim keeps the database to this node alone, or to nodes that all share it. It is nil if another's is in the way.
func (db *DB) Claim(ctx context.Context, alone bool) (*Claim, error) {
	conn, err := db.readers.Conn(ctx)
	if err != nil {
		return nil, err
	}
	lock := "pg_try_advisory_lock_shared"
	if alone {
		lock = "pg_try_advisory_lock"
	}
	if ok, err := Column[bool](conn.QueryRowContext(ctx, `SELECT `+lock+`(hashtextextended('nodes', 0))`)); !ok {
		return nil, errors.Join(err, conn.Close())
	}
	return &Claim{conn}, nil
}

// Agrees states this node's value of a setting, and reports whether every running node that has stated one has the same.
func (c *Claim) Agrees(ctx context.Context, setting, value string) (bool, error) {
	if _, err := c.conn.ExecContext(ctx, `SELECT pg_advisory_lock_shared(hashtext($1), hashtext($2))`, setting, value); err != nil {
		return false, err
	}
	// A lock with two keys has them as classid and objid, and 2 as objsubid.
	return Column[bool](c.conn.QueryRowContext(ctx, `SELECT count(DISTINCT objid) = 1 FROM pg_locks
		WHERE locktype = 'advisory' AND objsubid = 2 AND classid = hashtext($1)::oid
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, setting))
}

// Close comes before the database's, with which the locks go.
func (c *Claim) Close() error { return c.conn.Close() }
