package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tiffin/internal/archive"
	"tiffin/internal/backup"
)

// folderFlags name the embedded stores as the server's flags do.
type folderFlags struct {
	Data    string       `env:"TIFFIN_DATA" default:"tiffin-data" placeholder:"DIR" help:"Folder of the embedded stores (default: ${default})."`
	Archive archiveFlags `embed:""`
}

func (f folderFlags) files(ctx context.Context) (archive.Files, error) {
	if os.Getenv("TIFFIN_POSTGRES")+os.Getenv("TIFFIN_KAFKA") != "" {
		return nil, errors.New("this is for the embedded stores, and TIFFIN_POSTGRES or TIFFIN_KAFKA is set; those have backup tools of their own")
	}
	return f.Archive.open(ctx, f.Data)
}

type backupCmd struct {
	File   string      `arg:"" help:"The zip file to make."`
	Folder folderFlags `embed:""`
}

func (c backupCmd) Run(ctx context.Context) error {
	if !holds(c.Folder.Data, backup.Database) || !holds(c.Folder.Data, backup.Journal) || holds(c.Folder.Data, passedOver) || holds(c.Folder.Data, handedOver) {
		return fmt.Errorf("%s is not the folder of a server whose database and journal are both embedded; check --data", c.Folder.Data)
	}
	files, err := c.Folder.files(ctx)
	if err == nil {
		err = backup.Write(ctx, c.Folder.Data, files, c.File)
	}
	if err != nil {
		return blameDisk(c.Folder.Data, err)
	}
	fmt.Printf("Wrote %s. It holds every position and order, so keep it as safe as the server.\n", c.File)
	if os.Getenv("TIFFIN_SECRET") != "" || !holds(c.Folder.Data, backup.Secret) {
		fmt.Println("TIFFIN_SECRET is not in it. Keep that too, or tokens and tracking links will end with a restore.")
	}
	return nil
}

type restoreCmd struct {
	File   string      `arg:"" type:"existingfile" help:"A file that tiffin backup made."`
	Folder folderFlags `embed:""`
}

func (c restoreCmd) Run(ctx context.Context) error {
	s := stores{undo: &undoList{}}
	if err := s.lockFolder(c.Folder.Data); err != nil {
		return err
	}
	files, err := c.Folder.files(ctx)
	if err == nil {
		err = backup.Restore(ctx, c.File, c.Folder.Data, files)
	}
	if err == nil {
		fmt.Printf("Restored %s. The server can start.\n", c.Folder.Data)
	}
	return errors.Join(blameDisk(c.Folder.Data, err), s.undo.run())
}

func holds(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
