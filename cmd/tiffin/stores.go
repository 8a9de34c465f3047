package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kerr"

	"tiffin/internal/archive"
	"tiffin/internal/backup"
	"tiffin/internal/database"
	"tiffin/internal/deployment"
	"tiffin/internal/journal"
	"tiffin/internal/lease"
	"tiffin/internal/live"
	"tiffin/internal/peers"
	"tiffin/ordersvc"
)

// stores are the four stores, each embedded or real.
type stores struct {
	db      *database.DB
	index   live.Index
	journal journal.Journal
	files   archive.Files
	orders  *ordersvc.Service // the live index is rebuilt from it
	stamp   deployment.Stamp

	claim  *database.Claim // nil without PostgreSQL
	bus    *peers.Bus      // nil without Redis
	kafka  *journal.Kafka  // the journal is one of these
	sqlite *journal.SQLite // two

	pings map[string]func(context.Context) error
	undo  *undoList
}

func (s *stores) open(ctx context.Context, dir string, f *storeFlags) error {
	s.pings = map[string]func(context.Context) error{}
	if _, err := os.Stat(journalFile(dir)); err == nil || f.Postgres == "" || len(f.Kafka) == 0 {
		if err := s.lockFolder(dir); err != nil {
			return fmt.Errorf("--data: %w", err)
		}
	}
	if err := checkFolder(dir, f); err != nil {
		return err
	}
	for _, open := range []func(context.Context, string, *storeFlags) error{s.openDatabase, s.openJournal, s.openIndex, s.openFiles} {
		if err := open(ctx, dir, f); err != nil {
			return err
		}
	}
	return nil
}

// patiently gives a server that can't be reached some time, as in a cluster everything starts at once.
func patiently(ctx context.Context, flag string, connect func() error) error {
	for tries := 0; ; tries++ {
		err := connect()
		if err == nil {
			return nil
		}
		if !stillStarting(err) || tries == 30 || ctx.Err() != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		if tries == 0 {
			slog.Warn("waiting for a server", "flag", flag, "error", err)
		}
		time.Sleep(time.Second)
	}
}

func stillStarting(err error) bool {
	const cannotConnectNow = "57P03"
	_, unreachable := errors.AsType[*net.OpError](err)
	postgres, isPostgres := errors.AsType[*pgconn.PgError](err)
	return unreachable || isPostgres && postgres.Code == cannotConnectNow || errors.Is(err, kerr.InvalidReplicationFactor) ||
		redis.IsLoadingError(err) || redis.IsClusterDownError(err) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) // a proxy with nobody behind it yet
}

func (s *stores) lockFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, fmt.Errorf("another tiffin is using %s; stop it, or name another folder", dir))
	}
	s.undo.add(lock.Close)
	return nil
}

func (s *stores) openDatabase(ctx context.Context, dir string, f *storeFlags) (err error) {
	if f.Postgres == "" {
		s.db, err = database.OpenSQLite(filepath.Join(dir, backup.Database))
	} else if s.db, err = database.OpenPostgres(f.Postgres); err != nil {
		err = fmt.Errorf("--postgres: %w", err)
	}
	if err != nil {
		return err
	}
	s.undo.add(s.db.Close)
	s.orders, s.pings["database"] = ordersvc.New(s.db), s.db.Ping
	if f.Postgres != "" {
		if err := patiently(ctx, "--postgres", func() error { return s.claimDatabase(ctx, f) }); err != nil {
			return err
		}
	}
	if err := noteDatabase(dir, f); err != nil {
		return err
	}
	for owner, files := range map[string]fs.FS{"leases": lease.Migrations, "orders": ordersvc.Migrations, "archive": archive.Migrations, "deployment": deployment.Migrations} {
		if err := s.db.Migrate(ctx, owner, files); err != nil {
			return err
		}
	}
	s.stamp, err = deployment.StampOf(ctx, s.db)
	return err
}

func (s *stores) openJournal(ctx context.Context, dir string, f *storeFlags) (err error) {
	if len(f.Kafka) == 0 {
		if s.sqlite, err = journal.OpenSQLite(ctx, journalFile(dir)); err == nil {
			s.journal, s.pings["journal"] = s.sqlite, s.sqlite.Ping
			s.undo.add(s.sqlite.Close)
			err = os.RemoveAll(filepath.Join(dir, handedOver))
		}
		return err
	}
	config, err := f.kafka()
	if err != nil {
		return err
	}
	config.Stamp = s.stamp
	config.LastErasure = func(ctx context.Context, before int64) (int64, error) { return archive.LastErasure(ctx, s.db, before) }
	if err := patiently(ctx, "--kafka", func() (err error) { s.kafka, err = journal.OpenKafka(ctx, config); return err }); err != nil {
		return err
	}
	s.journal, s.pings["journal"] = s.kafka, s.kafka.Ping
	s.undo.add(s.kafka.Close)
	if err := s.checkKafka(ctx); err != nil {
		return err
	}
	if holds(dir, backup.Journal) {
		if err := os.WriteFile(filepath.Join(dir, handedOver), nil, 0o600); err != nil {
			return err
		}
	}
	return journal.HandOver(ctx, journalFile(dir), s.kafka)
}

func journalFile(dir string) string { return filepath.Join(dir, backup.Journal) }

func (s *stores) openIndex(ctx context.Context, _ string, f *storeFlags) error {
	if f.Redis == "" {
		s.index = &live.Memory{}
		return s.rebuildIndex(ctx)
	}
	var client redis.UniversalClient
	if err := patiently(ctx, "--redis", func() (err error) { client, err = live.DialRedis(f.Redis); return err }); err != nil {
		return err
	}
	s.undo.add(client.Close)
	s.pings["live"] = func(ctx context.Context) error { return live.Claim(ctx, client, s.stamp) }
	if err := patiently(ctx, "--redis", func() error { return s.pings["live"](ctx) }); err != nil {
		return err
	}
	index := live.NewRedis(client, s.orders)
	s.undo.add(func() error { index.Close(); return nil })
	s.index, s.bus = index, peers.New(client)
	return nil
}

// rebuildIndex fills an index that is only in memory.
func (s *stores) rebuildIndex(ctx context.Context) error {
	riders, err := s.orders.Active(ctx)
	if err == nil {
		err = s.index.SetStatus(ctx, riders...)
	}
	if err == nil && s.sqlite != nil {
		err = s.sqlite.Restore(ctx, s.index)
	}
	if err != nil {
		return fmt.Errorf("rebuilding the live index: %w", err)
	}
	return nil
}

func (s *stores) openFiles(ctx context.Context, dir string, f *storeFlags) error {
	return patiently(ctx, "--archive", func() (err error) {
		if f.Archive.Place == "" && f.Postgres != "" { // the one place that every node is sure to reach
			s.files = archive.InDatabase(s.db)
		} else if s.files, err = f.Archive.open(ctx, dir); err != nil {
			return err
		}
		return archive.CheckPlace(ctx, s.db, s.files)
	})
}
