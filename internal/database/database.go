// Package database opens SQL stores, brings their schema up to date, and runs transactions on them.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

// A Querier reads, inside a transaction or outside one.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A DB is one store. Its Querier reads what has been committed, and never waits for a write.
type DB struct {
	Querier
	readers, writer *sql.DB
}

const readers = 4

// OpenSQLite opens or creates the file at path, and applies the SQL files in migrations' folder "migrations".
func OpenSQLite(ctx context.Context, path string, migrations fs.FS) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all, and gives its WAL the file's mode.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		f.Close()
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "foreign_keys(1)", "journal_size_limit(67108864)"},
	}.Encode()}
	db := &DB{}
	// With one connection, writers queue in Go instead of sleeping on SQLite's lock.
	if db.writer, err = openPool(name.String(), 1); err != nil {
		return nil, err
	}
	if db.readers, err = openPool(name.String(), readers); err != nil {
		return nil, err
	}
	db.Querier = db.readers
	if err := migrate(ctx, db.writer, migrations); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return db, nil
}

func openPool(name string, size int) (*sql.DB, error) {
	pool, err := sql.Open("sqlite", name)
	if err == nil {
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
	}
	return pool, err
}

func migrate(ctx context.Context, db *sql.DB, migrations fs.FS) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, and this tiffin reads up to %d; run a newer one", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Write runs change in a transaction, which is durable if Write returns nil.
func (db *DB) Write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Close closes the store.
func (db *DB) Close() error { return errors.Join(db.readers.Close(), db.writer.Close()) }

// A Row is a *sql.Row, or *sql.Rows at one of its rows.
type Row interface{ Scan(dest ...any) error }

// Each runs a query and visits each row of its answer.
func Each(ctx context.Context, q Querier, visit func(Row) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// All runs a query and scans each row of its answer.
func All[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(ctx, q, func(row Row) error {
		v, err := scan(row)
		all = append(all, v)
		return err
	}, query, args...)
	return all, err
}

// Column scans a row of one column.
func Column[T any](row Row) (v T, err error) {
	err = row.Scan(&v)
	return v, err
}
