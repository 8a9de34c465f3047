package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// OpenPostgres opens the database at a URL, which also holds any credentials and TLS settings.
func OpenPostgres(url string) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	// pgx's errors can quote the password: whole, or as part of what it took for the database's name.
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, cause
	} else if err != nil || strings.Contains(config.Database, "@") {
		return nil, errors.New("it must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, with the password percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	config.DialFunc = (&net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 3}}).DialContext
	// A node that freezes in a transaction must not keep its locks.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	// Tx.Lock needs each statement to see all that was committed before it.
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	// A standby would answer with rights that have ended. Of several hosts, this also finds the primary.
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	readers := limit(stdlib.OpenDB(*config), 8)
	writers := sql.OpenDB(pipelined{stdlib.GetConnector(*config, stdlib.OptionAfterConnect(commitDurably))})
	return &DB{
		Querier: readers, readers: readers, writers: limit(writers, 16),
		dialect: goose.DialectPostgres, name: fmt.Sprintf("the database %s on %s", config.Database, config.Host),
	}, nil
}

// commitDurably makes a commit wait for the disk, and for any synchronous standby's, whatever the server's default.
func commitDurably(ctx context.Context, conn *pgx.Conn) error {
	var syncs bool
	err := conn.QueryRow(ctx, `SELECT current_setting('fsync')::boolean, set_config('synchronous_commit',
		CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)`).Scan(&syncs, nil)
	if err == nil && !syncs {
		warnOfFsync()
	}
	return err
}

// It is no reason to refuse: a hosted PostgreSQL whose storage is replicated by other means may have it off.
var warnOfFsync = sync.OnceFunc(func() {
	slog.Warn("PostgreSQL has fsync off, so a power cut can lose orders and the archive's list of files")
})
