package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"
	"time"

	"tiffin/internal/backup"
	"tiffin/internal/database"
	"tiffin/ordersvc/checkout"
	"tiffin/ordersvc/ledger"
)

type reconcileCmd struct {
	Data     string        `env:"TIFFIN_DATA" default:"tiffin-data" placeholder:"DIR" help:"The server's folder (default: ${default})."`
	Postgres string        `env:"TIFFIN_POSTGRES" placeholder:"URL" help:"The server's database, if it is not the embedded one."`
	From     string        `placeholder:"TIME" help:"The start of the period: a day in UTC (2027-01-31), or a time with its zone (2027-01-31T00:00:00+05:30). Default: 7 days before the end."`
	To       string        `placeholder:"TIME" help:"The end, which is not part of it (default: now)."`
	Grace    time.Duration `default:"15m" help:"A payment or a refund that is younger may still be on its way."`
	JSON     bool          `name:"json" help:"Print the report as JSON."`
	Payments providerFlags `embed:""`
}

func (c *reconcileCmd) Run(ctx context.Context) error {
	to, toErr := moment("--to", c.To, time.Now())
	from, fromErr := moment("--from", c.From, to.Add(-7*24*time.Hour))
	switch {
	case toErr != nil || fromErr != nil:
		return errors.Join(fromErr, toErr)
	case !from.Before(to):
		return errors.New("--from must be before --to, which is not part of the period")
	case c.Grace < 0:
		return errors.New("--grace can't be negative")
	case c.Payments.Provider == "":
		return errors.New("--payments must name the provider to compare with")
	}
	db, err := c.database(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	provider, err := c.Payments.books(ctx, db)
	if err != nil {
		return err
	}
	followed, err := checkout.Followed(ctx, db, time.Now().Add(-c.Grace))
	if err != nil {
		return err
	}
	report, err := (&ledger.Ledger{DB: db, Now: time.Now}).Reconcile(ctx, provider, ledger.Scope{From: from, To: to, Grace: c.Grace, Followed: followed})
	if err != nil {
		return err
	}
	if c.JSON {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		err = printReport(os.Stdout, report, from, to)
	}
	if err == nil && len(report.Differences) > 0 {
		return differencesError(len(report.Differences))
	}
	return err
}

// database opens one that a server has used. It takes no lock, as the server may be running.
func (c *reconcileCmd) database(ctx context.Context) (db *database.DB, err error) {
	file := filepath.Join(c.Data, backup.Database)
	if c.Postgres != "" {
		db, err = database.OpenPostgres(c.Postgres)
	} else if _, err = os.Stat(file); err == nil {
		db, err = database.OpenSQLite(file)
	}
	if err != nil {
		return nil, fmt.Errorf("--data or --postgres must be the server's: %w", err)
	}
	// Migrating would give the wrong database an empty ledger, in which nothing differs.
	if _, err = database.Column[int](db.QueryRowContext(ctx, `SELECT count(*) FROM ledger_schema`)); err == nil {
		err = db.Migrate(ctx, "ledger", ledger.Migrations)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("finding the server's ledger: %w", err), db.Close())
	}
	return db, nil
}

func moment(flag, text string, otherwise time.Time) (time.Time, error) {
	if text == "" {
		return otherwise, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s must look like 2027-01-31 or 2027-01-31T00:00:00+05:30", flag)
}

func printReport(out io.Writer, r ledger.Report, from, to time.Time) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, d := range r.Differences {
		fmt.Fprintf(w, "%s\t%s\torder %s\t%s\n", d.Fault, d.About, cmp.Or(d.Order, "unknown"), d.Detail)
	}
	fmt.Fprintf(w, "From %s to %s: %d matched, %d in flight, %d not Tiffin's, %d different.\n",
		from.Format(time.RFC3339), to.Format(time.RFC3339), r.Matched, r.InFlight, r.Foreign, len(r.Differences))
	return w.Flush()
}

// A differencesError has an exit status of its own, so that a script can tell it from a run that failed.
type differencesError int

func (n differencesError) Error() string { return fmt.Sprintf("differences found: %d", int(n)) }
func (differencesError) ExitCode() int   { return 2 }
