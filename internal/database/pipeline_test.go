package database_test

import (
	"errors"
	"slices"
	"testing"

	"tiffin/internal/database"
	"tiffin/internal/database/databasetest"
)

func TestWritesThatAreHeldBackActAsIfSentAtOnce(t *testing.T) {
	const insert = `INSERT INTO counters VALUES ($1, $2)`
	databasetest.Each(t, schema(counters), func(t *testing.T, db *database.DB) {
		add := func(tx database.Tx, names ...string) (err error) {
			for _, name := range names {
				_, failed := tx.Exec(insert, name, 0)
				err = errors.Join(err, failed)
			}
			return err
		}
		for name, change := range map[string]func(database.Tx) error{
			"a write fails before the commit": func(tx database.Tx) error { return add(tx, "x", "y", "x", "z") },
			"and before a query": func(tx database.Tx) error {
				err := add(tx, "x", "x")
				_, failed := database.Column[int](tx.QueryRow(`SELECT count(*) FROM counters`))
				return errors.Join(err, failed)
			},
			"the caller gives up": func(tx database.Tx) error {
				return errors.Join(tx.Lock(t.Context(), "x"), add(tx, "x"), errors.New("no"))
			},
		} {
			if db.Write(t.Context(), change) == nil {
				t.Errorf("%s, yet all went well", name)
			}
		}
		err := db.Write(t.Context(), func(tx database.Tx) error {
			var n int64
			for n = 1; n <= 600; n++ { // more than are held at once, and through a pointer whose value moves on
				if _, err := tx.Exec(insert+` ON CONFLICT (name) DO UPDATE SET n = counters.n + $2`, "sum", &n); err != nil {
					return err
				}
			}
			first, _ := tx.Exec(`UPDATE counters SET n = n WHERE name = $1`, "sum")
			second, _ := tx.Exec(`UPDATE counters SET n = n WHERE name = $1`, "none")
			none, _ := second.RowsAffected()
			if one, _ := first.RowsAffected(); one != 1 || none != 0 {
				t.Errorf("the updates changed %d and %d rows", one, none)
			}
			err := add(tx, "seen")
			if rows, _ := database.Column[int](tx.QueryRow(`SELECT count(*) FROM counters`)); rows != 2 {
				t.Errorf("the transaction sees %d of its 2 rows", rows)
			}
			return errors.Join(err, add(tx, "last"))
		})
		got, failed := database.All(t.Context(), db, database.Column[int], `SELECT n FROM counters ORDER BY name`)
		if err = errors.Join(err, failed); err != nil || !slices.Equal(got, []int{0, 0, 600 * 601 / 2}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestAWriteThatWasNeverSentDoesNotPassForOneThatFoundNoRow(t *testing.T) {
	databasetest.Each(t, schema(counters), func(t *testing.T, db *database.DB) {
		_ = db.Write(t.Context(), func(tx database.Tx) error {
			result, err := tx.Exec(`INSERT INTO counters VALUES ($1, 0)`, "x")
			if err = errors.Join(err, tx.Rollback()); err != nil { // as when its context ends
				t.Fatal(err)
			}
			if n, err := result.RowsAffected(); n == 0 && err == nil {
				t.Error("it changed no row, with no error")
			}
			return nil
		})
	})
}

func TestAPreparedStatementDoesNotEscapeItsTransaction(t *testing.T) {
	databasetest.Each(t, schema(counters), func(t *testing.T, db *database.DB) {
		_ = db.Write(t.Context(), func(tx database.Tx) error {
			if insert, err := tx.Prepare(`INSERT INTO counters VALUES ($1, 0)`); err == nil {
				defer insert.Close()
				_, _ = insert.Exec("x")
			}
			return errors.New("no")
		})
		if rows, err := database.Column[int](db.QueryRowContext(t.Context(), `SELECT count(*) FROM counters`)); rows != 0 || err != nil {
			t.Errorf("a transaction that failed left %d rows, %v", rows, err)
		}
	})
}
