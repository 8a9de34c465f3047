package database

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	versions "github.com/pressly/goose/v3/database"
)

// Snapshot writes an SQLite database, as it is at one moment, to a new file. Writers go on meanwhile.
func (db *DB) Snapshot(ctx context.Context, path string) error {
	_, err := db.readers.ExecContext(ctx, `VACUUM INTO $1`, path)
	return err
}

// Digest identifies the contents of the SQLite file at path, which nobody may have open.
func Digest(ctx context.Context, path string) (string, error) {
	db, err := OpenSQLite(path)
	if err != nil {
		return "", err
	}
	emptied, err := db.EmptyLog(ctx) // after a crash, the newest commits are not in the file itself
	if err = errors.Join(err, db.Close()); err != nil {
		return "", fmt.Errorf("opening %s: %w", path, err)
	} else if !emptied {
		return "", fmt.Errorf("another program is reading %s", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// A definition is a table's, an index's or a column's.
type definition struct{ kind, name, text string }

func scanDefinition(row Row) (d definition, err error) {
	err = row.Scan(&d.kind, &d.name, &d.text)
	return d, err
}

// CopyTo copies every table of an SQLite database that nobody is writing to an empty PostgreSQL one, and then calls
// last, all in one transaction. As the same SQL runs on both, the tables are made from SQLite's record of how its own were.
func (db *DB) CopyTo(ctx context.Context, to *DB, last func(Tx) error) (rows int64, err error) {
	schema, err := All(ctx, db, scanDefinition, `SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY type <> 'table', rowid`)
	if err != nil {
		return 0, err
	}
	conn, err := to.writers.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
		return 0, err
	}
	var used bool
	if err := tx.QueryRowContext(ctx, `SELECT to_regclass('orders_schema') IS NOT NULL`).Scan(&used); err != nil {
		return 0, err
	} else if used {
		return 0, fmt.Errorf("a tiffin has already used %s; give it an empty one", to.name)
	}
	for _, d := range schema {
		var copied int64
		if d.kind == "table" && strings.HasSuffix(d.name, "_schema") {
			err = db.copyVersions(ctx, tx, d.name)
		} else if _, err = tx.ExecContext(ctx, d.text); err == nil && d.kind == "table" {
			copied, err = db.copyRows(ctx, conn, d.name)
		}
		if rows += copied; err != nil {
			return 0, fmt.Errorf("copying the %s %s: %w", d.kind, d.name, err)
		}
	}
	if err := last(Tx{Tx: tx, dialect: to.dialect}); err != nil {
		return 0, err
	}
	return rows, tx.Commit()
}

// copyVersions copies one of goose's tables, which alone differ between the two engines.
func (db *DB) copyVersions(ctx context.Context, tx *sql.Tx, table string) error {
	store, err := versions.NewStore(versions.DialectPostgres, table)
	if err != nil {
		return err
	}
	if err := store.CreateVersionTable(ctx, tx); err != nil {
		return err
	}
	return Each(ctx, db, func(row Row) error {
		version, err := Column[int64](row)
		return errors.Join(err, store.Insert(ctx, tx, versions.InsertRequest{Version: version}))
	}, `SELECT version_id FROM `+pgx.Identifier{table}.Sanitize()+` ORDER BY id`)
}

func (db *DB) copyRows(ctx context.Context, to *sql.Conn, table string) (copied int64, err error) {
	columns, err := All(ctx, db, scanDefinition, `SELECT upper(type), name, '' FROM pragma_table_info($1) ORDER BY cid`, table)
	if err != nil {
		return 0, err
	}
	rows, err := db.QueryContext(ctx, `SELECT * FROM `+pgx.Identifier{table}.Sanitize())
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	names, values, into := make([]string, len(columns)), make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		names[i], into[i] = column.name, &values[i]
	}
	next := func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(into...)
		for i, column := range columns {
			if n, isNumber := values[i].(int64); isNumber && column.kind == "BOOLEAN" {
				values[i] = n != 0
			} else if b, isBytes := values[i].([]byte); isBytes && b == nil { // an empty one, and not NULL
				values[i] = []byte{}
			}
		}
		return values, err
	}
	err = to.Raw(func(conn any) error {
		copied, err = conn.(*pipeline).Conn.Conn().CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(next))
		return err
	})
	return copied, cmp.Or(err, rows.Err())
}
