package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// mostHeld bounds the statements that wait to be sent.
const mostHeld = 256

// pipelined makes connections that are pipelines.
type pipelined struct{ driver.Connector }

func (p pipelined) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &pipeline{Conn: conn.(*stdlib.Conn)}, nil
}

// A pipeline is a connection to PostgreSQL that holds a transaction's writes back until an answer is needed: a query's,
// a count of rows, or the commit's. A round trip costs more than most statements do. A write's error comes out at that
// point, which is soon enough, since any error undoes the whole transaction.
type pipeline struct {
	*stdlib.Conn
	tx *heldTx // nil outside a transaction
}

type heldTx struct {
	conn *pipeline
	ctx  context.Context
	held *pgx.Batch
	err  error // the first
}

// CheckNamedValue has database/sql copy the arguments, which their owner may change before they are sent.
func (*pipeline) CheckNamedValue(*driver.NamedValue) error { return driver.ErrSkip }

func (p *pipeline) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	p.tx = &heldTx{conn: p, ctx: ctx, held: &pgx.Batch{}}
	p.tx.held.Queue("BEGIN")
	return p.tx, nil
}

// PrepareContext refuses, as such a statement would overtake those that are held, BEGIN among them.
func (*pipeline) PrepareContext(context.Context, string) (driver.Stmt, error) {
	return nil, errors.New("statements are prepared as they are first run, and not on request")
}

func (p *pipeline) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := p.tx.send(); err != nil {
		return nil, err
	}
	return p.Conn.QueryContext(ctx, query, args)
}

func (p *pipeline) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	// What has no arguments may be several statements, or change the schema. Bytes are not copied.
	if p.tx == nil || len(args) == 0 || slices.ContainsFunc(args, isBytes) || p.tx.held.Len() >= mostHeld || p.tx.err != nil {
		if err := p.tx.send(); err != nil {
			return nil, err
		}
		return p.Conn.ExecContext(ctx, query, args)
	}
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return p.tx.hold(query, values...), nil
}

func isBytes(arg driver.NamedValue) bool { _, is := arg.Value.([]byte); return is }

func (tx *heldTx) hold(query string, args ...any) *heldResult {
	result := &heldResult{Result: driver.ResultNoRows, tx: tx}
	tx.held.Queue(query, args...).Exec(func(tag pgconn.CommandTag) error { result.tag = tag; return nil })
	return result
}

func (tx *heldTx) send() error {
	if tx == nil {
		return nil
	}
	if batch := tx.held; tx.err == nil && batch.Len() > 0 {
		tx.held = &pgx.Batch{}
		tx.err = tx.conn.Conn.Conn().SendBatch(tx.ctx, batch).Close()
	}
	return tx.err
}

func (tx *heldTx) Commit() error {
	commit := tx.hold("COMMIT")
	if tx.send() == nil && commit.tag.String() != "COMMIT" { // a query had failed
		tx.err = pgx.ErrTxCommitRollback
	}
	return errors.Join(tx.err, tx.Rollback())
}

func (tx *heldTx) Rollback() error {
	// database/sql rolls back by itself when a context ends, and a write that was never sent must not count as no rows.
	if tx.conn.tx = nil; tx.held.Len() > 0 {
		tx.err = cmp.Or(tx.err, tx.ctx.Err(), sql.ErrTxDone)
	}
	conn := tx.conn.Conn.Conn()
	if conn.IsClosed() || conn.PgConn().TxStatus() == 'I' {
		return nil
	}
	if _, err := conn.Exec(tx.ctx, "ROLLBACK"); err != nil {
		return tx.conn.Close() // which ends it too
	}
	return nil
}

type heldResult struct {
	driver.Result // for LastInsertId, which PostgreSQL does not have
	tx            *heldTx
	tag           pgconn.CommandTag
}

func (r *heldResult) RowsAffected() (int64, error) {
	err := r.tx.send()
	return r.tag.RowsAffected(), err
}
