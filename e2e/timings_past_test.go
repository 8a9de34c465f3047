package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func (f *firm) inDatabase(use func(*sql.DB)) {
	driver, name := "sqlite", "file:"+filepath.Join(f.data, "orders.db")+"?_pragma=cache_size(-1000000)&_pragma=busy_timeout(5000)"
	if f.stores != nil {
		driver, name = "pgx", f.stores.postgres
	}
	db, err := sql.Open(driver, name)
	must(f.t, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	use(db)
}

// awaitNo waits until the server has worked off some rows.
func (f *firm) awaitNo(rows string) {
	f.inDatabase(func(db *sql.DB) {
		eventually(f.t, "there are no "+rows, func() (none bool) {
			must(f.t, db.QueryRow(`SELECT NOT EXISTS (SELECT 1 FROM `+rows+`)`).Scan(&none))
			return none
		})
	})
}

// daysRows are what a day's sales leave behind. In a copy, keys end with the day's number, and times are moved back.
var daysRows = []struct{ table, where, keys, times string }{
	{"orders", "id IN (DAY)", "id", "placed_at paid_at ready_at assigned_at promised_at"},
	{"events", "order_id IN (DAY)", "order_id", "at"},
	{"checkouts", "order_id IN (DAY)", "order_id quote session_id payment", ""},
	{"checkout_keys", "order_id IN (DAY)", "id order_id", ""},
	{"refunds", "order_id IN (DAY)", "id payment order_id", "owed_at"},
	{"audit", "order_id IN (DAY)", "id order_id", ""},
	{"postings", "at BETWEEN TIMES", "id order_id payment reference", "at placed_at"},
	{"entries", "at BETWEEN TIMES", "posting", "at"},
	{"sandbox_payments", "at BETWEEN TIMES", "id session", "at"},
	{"sandbox_refunds", "at BETWEEN TIMES", "id refund_key payment", "at settles_at"},
}

// repeatTheDay copies the first day's sales to earlier days, since the API can't make a past.
func (f *firm) repeatTheDay(from, to int) {
	times := fmt.Sprint(f.firstDayEnded-3_600_000, " AND ", f.firstDayEnded)
	day := strings.NewReplacer("DAY", "SELECT id FROM orders WHERE placed_at BETWEEN "+times, "TIMES", times)
	f.inDatabase(func(db *sql.DB) {
		run := func(statement string) {
			_, err := db.Exec(statement)
			must(f.t, err)
		}
		run(`BEGIN`)
		for _, r := range daysRows {
			columns := f.columnsOf(db, r.table)
			for i, c := range columns {
				switch {
				case slices.Contains(strings.Fields(r.keys), c):
					columns[i] += ` || '-' || day`
				case c == "watch_at": // nobody still looks for an old order's money
					columns[i] = "0"
				case slices.Contains(strings.Fields(r.times), c):
					columns[i] += ` - CAST(day AS BIGINT) * 86400000`
				}
			}
			run(fmt.Sprintf(`WITH RECURSIVE days (day) AS (SELECT %d UNION ALL SELECT day - 1 FROM days WHERE day > %d),
				first AS MATERIALIZED (SELECT * FROM %s WHERE %s)
				INSERT INTO %[3]s SELECT %[5]s FROM days CROSS JOIN first`, to-1, from, r.table, day.Replace(r.where), strings.Join(columns, ", ")))
		}
		run(`DELETE FROM totals`) // the server makes them again
		run(`COMMIT`)
		if f.stores != nil {
			run(`VACUUM ANALYZE`) // as autovacuum would have, over those days
		}
	})
}

func (f *firm) columnsOf(db *sql.DB, table string) []string {
	rows, err := db.Query(`SELECT * FROM ` + table + ` LIMIT 0`)
	must(f.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(f.t, err)
	must(f.t, rows.Err())
	return columns
}
