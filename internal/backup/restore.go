package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"tiffin/internal/archive"
	"tiffin/internal/database"
)

// Unfinished is in a data folder while it is being restored, and stays there if that is cut short.
const Unfinished = "restoring"

// Restore fills a data folder, which nobody else may be using, and its archive from the backup at path.
func Restore(ctx context.Context, path, dir string, files archive.Files) error {
	z, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("%s is not a whole backup: %w", path, err)
	}
	defer z.Close()
	var stored int
	if _, err := fmt.Sscanf(z.Comment, label, &stored); err != nil {
		return fmt.Errorf("%s is a zip file, but not one that tiffin backup wrote", path)
	} else if stored > format {
		return fmt.Errorf("%s has format %d, and this tiffin reads up to %d; run a newer one", path, stored, format)
	}
	if err := begin(dir); err != nil {
		return err
	}
	for _, name := range []string{Secret, Journal, Database} {
		if err := extract(z, name, dir); err != nil && (name != Secret || !errors.Is(err, fs.ErrNotExist)) {
			return fmt.Errorf("%s in %s: %w", name, path, err)
		}
	}
	copier := archive.Copier{Put: files.Put, Read: func(_ context.Context, name string, _ int64, into []byte) error {
		in, err := z.Open(Archive + "/" + name)
		if err != nil {
			return err
		}
		defer in.Close()
		data, err := io.ReadAll(io.LimitReader(in, int64(len(into))+1)) // to its end, where the checksum is checked
		if copy(into, data); len(data) != len(into) && err == nil {
			err = fmt.Errorf("it does not have the %d bytes that the database lists", len(into))
		}
		return err
	}}
	err = using(filepath.Join(dir, Database), func(db *database.DB) error {
		if archive.CheckPlace(ctx, db, files) == nil { // Copy writes the marker last, so this is no earlier try's
			return errors.New("its archive is already in that place, and two servers there would delete each other's files; give --archive an empty one")
		}
		return errors.Join(copier.Copy(ctx, db), archive.Rewind(ctx, db))
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.SyncDir(dir), os.Remove(filepath.Join(dir, Unfinished)), archive.SyncDir(dir))
}

// begin refuses a folder that holds anything of a server's, except what an earlier try has left.
func begin(dir string) error {
	_, err := os.Stat(filepath.Join(dir, Unfinished))
	again := err == nil
	for _, name := range []string{Secret, Journal, Database, Journal + "-wal", Database + "-wal"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			continue
		} else if !again {
			return fmt.Errorf("%s already holds %s, and a restore replaces nothing; give --data a new folder", dir, name)
		}
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, Unfinished), nil, 0o600), archive.SyncDir(dir))
}

func extract(z fs.FS, name, dir string) error {
	in, err := z.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	return create(filepath.Join(dir, name), func(out io.Writer) error {
		_, err := io.Copy(out, in)
		return err
	})
}
