// Package backup copies the embedded stores to one zip file while the server runs, and back to an empty folder.
//
// A fix only ever moves from the journal to the archive, whose files the database lists. So the journal is copied first,
// then the database, and then whatever files that copy lists; a fix may end up in both, which history allows.
package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/flate"

	"tiffin/internal/archive"
	"tiffin/internal/database"
)

// What a data folder holds, under the names that a backup has too.
const (
	Database = "orders.db"
	Journal  = "journal.db"
	Archive  = "archive"
	Secret   = "secret"
)

// The zip's comment names its format.
const format, label = 1, "tiffin backup, format %d"

// Write backs up a data folder, whose archive is in files, to a new file at path.
func Write(ctx context.Context, dir string, files archive.Files, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and a backup replaces nothing", path)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".tiffin-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	unfinished := filepath.Join(scratch, "zip")
	err = create(unfinished, func(out io.Writer) error {
		w := writer{zip.NewWriter(out), dir, scratch}
		w.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.BestSpeed) })
		return cmp.Or(w.addAll(ctx, files), w.SetComment(fmt.Sprintf(label, format)), w.Close())
	})
	if err != nil {
		return err
	}
	return rename(unfinished, path)
}

type writer struct {
	*zip.Writer
	dir, scratch string
}

func (w writer) addAll(ctx context.Context, files archive.Files) error {
	journal := filepath.Join(w.scratch, Journal)
	if err := using(filepath.Join(w.dir, Journal), func(db *database.DB) error { return db.Snapshot(ctx, journal) }); err != nil {
		return err
	}
	copier := &archive.Copier{Read: files.Read, Put: w.put}
	err := using(filepath.Join(w.dir, Database), func(db *database.DB) (err error) {
		const tries = 20
		for range tries {
			if err = w.snapshot(ctx, db, copier); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return fmt.Errorf("%w; --archive must be what the server is given", err)
	})
	if err == nil {
		err = cmp.Or(w.add(journal), w.add(filepath.Join(w.scratch, Database)))
	}
	if _, kept := os.Stat(filepath.Join(w.dir, Secret)); err != nil || errors.Is(kept, fs.ErrNotExist) {
		return err
	}
	return w.add(filepath.Join(w.dir, Secret))
}

// snapshot copies the database and the files that it lists. The archiver deletes files as it merges them, so nearly all
// are copied beforehand: only one that is both new and soon gone makes it fail.
func (w writer) snapshot(ctx context.Context, db *database.DB, copier *archive.Copier) error {
	for range 2 { // the first may take hours
		if err := copier.Copy(ctx, db); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	path := filepath.Join(w.scratch, Database)
	if err := cmp.Or(os.RemoveAll(path), db.Snapshot(ctx, path)); err != nil {
		return err
	}
	return using(path, func(snapshot *database.DB) error { return copier.Copy(ctx, snapshot) })
}

func (w writer) put(_ context.Context, name string, data []byte) error {
	out, err := w.CreateHeader(&zip.FileHeader{Name: Archive + "/" + name, Method: zip.Store, Modified: time.Now()}) // Parquet is compressed
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}

func (w writer) add(path string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := w.CreateHeader(&zip.FileHeader{Name: filepath.Base(path), Method: zip.Deflate, Modified: time.Now()})
	if err == nil {
		_, err = io.Copy(out, in)
	}
	return err
}
