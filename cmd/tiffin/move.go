package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tiffin/internal/archive"
	"tiffin/internal/backup"
	"tiffin/internal/database"
	"tiffin/internal/deployment"
	"tiffin/internal/journal"
)

// Files in a data folder that say its database, or its journal, is no longer the one in use.
const moved, passedOver, handedOver = backup.Database + ".moved", backup.Database + ".unused", backup.Journal + ".moved"

type moveCmd struct {
	Data   string     `env:"TIFFIN_DATA" default:"tiffin-data" placeholder:"DIR" help:"Folder of the embedded stores (default: ${default})."`
	Stores storeFlags `embed:""`
}

// Validate is called by kong.
func (c *moveCmd) Validate() error {
	if !c.Stores.cluster() {
		return errors.New("give --postgres, --redis and --kafka, and --archive if you will use it, as the nodes will have them")
	}
	return c.Stores.check()
}

// Run may be run again after a failure at any step.
func (c *moveCmd) Run(ctx context.Context) (err error) {
	defer func() { err = blameDisk(c.Data, err) }()
	if !holds(c.Data, backup.Database) && !holds(c.Data, moved) {
		return fmt.Errorf("%s holds no embedded database; check --data", c.Data)
	}
	if holds(c.Data, backup.Database) {
		if err := c.moveDatabase(ctx); err != nil {
			return err
		}
	}
	s := stores{undo: &undoList{}}
	defer func() { err = errors.Join(err, s.undo.run()) }()
	if err = s.open(ctx, c.Data, &c.Stores); err == nil { // which hands the journal's fixes over to Kafka
		err = s.movePositions(ctx, c.Data)
	}
	if err != nil {
		return fmt.Errorf("the database has moved, but not the newest fixes; run this again: %w", err)
	}
	fmt.Println("Everything has moved. Start the nodes with the same stores.")
	if holds(c.Data, backup.Secret) && os.Getenv("TIFFIN_SECRET") == "" {
		fmt.Printf("Give each the contents of %s as TIFFIN_SECRET, so that tokens and tracking links go on working.\n", filepath.Join(c.Data, backup.Secret))
	}
	return nil
}

// moveDatabase moves the tables, and the archive that they list.
func (c *moveCmd) moveDatabase(ctx context.Context) (err error) {
	old := stores{undo: &undoList{}}
	defer func() { err = errors.Join(err, old.undo.run()) }()
	if err := old.lockFolder(c.Data); err != nil {
		return fmt.Errorf("%w; stop the server first", err)
	}
	if err := checkFolder(c.Data, &c.Stores); err != nil {
		return err
	}
	to, err := database.OpenPostgres(c.Stores.Postgres)
	if err != nil {
		return fmt.Errorf("--postgres: %w", err)
	}
	old.undo.add(to.Close)
	path := filepath.Join(c.Data, backup.Database)
	digest, err := database.Digest(ctx, path)
	if err != nil {
		return err
	}
	if deployment.MovedFrom(ctx, to) != digest { // else an earlier try got this far, and no server has used the file since
		if err := c.copyDatabase(ctx, path, digest, to); err != nil {
			return fmt.Errorf("the database has not moved: %w", err)
		}
	}
	if err := cmp.Or(os.Rename(path, filepath.Join(c.Data, moved)), archive.SyncDir(c.Data)); err != nil {
		return fmt.Errorf("the database is copied, but not yet set aside; start no server, and run this again: %w", err)
	}
	return nil
}

func (c *moveCmd) copyDatabase(ctx context.Context, path, digest string, to *database.DB) error {
	from, err := database.OpenSQLite(path)
	if err != nil {
		return err
	}
	rows, err := from.CopyTo(ctx, to, func(tx database.Tx) error {
		return cmp.Or(c.moveArchive(ctx, from, tx), deployment.NoteMove(ctx, tx, digest))
	})
	if err == nil {
		fmt.Printf("Copied %d rows, and the archive.\n", rows)
	}
	return errors.Join(err, from.Close())
}

func (c *moveCmd) moveArchive(ctx context.Context, db *database.DB, tx database.Tx) error {
	from, err := archiveFlags{}.open(ctx, c.Data)
	if err != nil {
		return err
	}
	copier := archive.Copier{Read: from.Read, Put: archive.PutIn(tx)}
	if c.Stores.Archive.Place != "" {
		to, err := c.Stores.Archive.open(ctx, c.Data)
		if err != nil {
			return err
		}
		if archive.CheckPlace(ctx, db, from) != nil { // the server already kept it elsewhere
			return archive.CheckPlace(ctx, db, to)
		}
		copier.Put = to.Put
	}
	return copier.Copy(ctx, db)
}

// movePositions puts each rider's last position in the live index.
func (s *stores) movePositions(ctx context.Context, dir string) error {
	old, err := journal.OpenSQLite(ctx, journalFile(dir))
	if err != nil {
		return err
	}
	return errors.Join(old.Restore(ctx, s.index), s.index.Flush(ctx), old.Close())
}
