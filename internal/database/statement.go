package database

import "context"

// Exec runs one statement as a transaction.
func (db *DB) Exec(ctx context.Context, statement string, args ...any) error {
	return db.Write(ctx, func(tx Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

// InParts repeats a statement, whose $1 is the most rows that it may change, until it has changed all that it can. Each
// part is a transaction, so that orders never wait long for SQLite's one writer.
func (db *DB) InParts(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	const part = 500
	for n := int64(part); n == part; changed += n {
		if err := db.Write(ctx, func(tx Tx) error {
			result, err := tx.ExecContext(ctx, statement, append([]any{part}, args...)...)
			if err == nil {
				n, err = result.RowsAffected()
			}
			return err
		}); err != nil {
			return changed, err
		}
	}
	return changed, nil
}
