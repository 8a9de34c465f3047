package devices

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/database"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDatabase(t *testing.T) *database.DB {
	db, err := database.OpenSQLite(filepath.Join(t.TempDir(), "devices.db"))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	must(t, db.Migrate(t.Context(), "devices", Migrations))
	return db
}

func TestOnceARevocationReturnsANodeThatHeardNothingHasToAskTheDatabase(t *testing.T) {
	ctx, db := t.Context(), newDatabase(t)
	office, deaf := New(db, false), New(db, false) // neither runs
	told := map[string]bool{}
	hold := func(rider string) (string, *Hold) {
		_, credential, err := office.create(ctx, rider, "")
		must(t, err)
		_, h, err := deaf.Hold(ctx, credential, func() { told[rider] = true })
		must(t, err)
		return credential, h
	}
	credential, lost := hold("r1")
	_, kept := hold("r2")
	now := time.Now()
	if must(t, lost.Renew(ctx, now)); !lost.Current(now) {
		t.Fatal("a hold that was just renewed is not current")
	}

	if must(t, office.revoke(ctx, "r1", lost.Device)); lost.Current(time.Now()) {
		t.Fatal("the node would still take a fix")
	}
	if must(t, kept.Renew(ctx, time.Now())); !told["r1"] || told["r2"] {
		t.Errorf("told: %v", told)
	}
	if _, _, err := deaf.Hold(ctx, credential, nil); !errors.Is(err, auth.ErrRevoked) {
		t.Errorf("a new connection got %v", err)
	}

	must(t, db.Close())
	if later := time.Now().Add(trustFor); kept.Renew(ctx, later) == nil || kept.Current(later) {
		t.Error("a node without its database goes on trusting")
	}
	lost.Release()
	if kept.Release(); len(deaf.byDevice) > 0 {
		t.Errorf("%d holds are left", len(deaf.byDevice))
	}
}

func TestARevocationIsHeardThoughTheDatabaseHasLostAnEarlierOne(t *testing.T) {
	ctx, db := t.Context(), newDatabase(t)
	r, told := New(db, true), false
	_, _, err := r.create(ctx, "r1", "")
	must(t, err)
	_, credential, err := r.create(ctx, "r2", "")
	must(t, err)
	_, _, err = r.Hold(ctx, credential, func() { told = true })
	must(t, err)
	must(t, r.revoke(ctx, "r1", ""))
	must(t, db.Write(ctx, func(tx database.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE devices SET revoked_at = 0, revocation = 0`)
		return err
	}))
	time.Sleep(2 * time.Millisecond) // no failover is quicker
	if must(t, r.revoke(ctx, "r2", "")); !told {
		t.Error("the connection outlives its revocation")
	}
}

func TestANodeWithNoDeviceConnectedNeverAsksTheDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		New(nil, false).Run(ctx) // a read would panic
	})
}
