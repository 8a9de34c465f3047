package database

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
)

// A Querier reads, inside a transaction or outside one.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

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

// List is a list of values for IN: its placeholders, in brackets, and its arguments. It must not be empty.
func List[T any](values []T) (placeholders string, args []any) {
	marks := make([]string, len(values))
	for i, v := range values {
		marks[i], args = "$"+strconv.Itoa(i+1), append(args, v)
	}
	return "(" + strings.Join(marks, ", ") + ")", args
}
