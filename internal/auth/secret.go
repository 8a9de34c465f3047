package auth

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const minSecret = 32

// LoadSecret returns given, if there is one, or else the secret kept in dir, which it generates on first use.
func LoadSecret(given, dir string) ([]byte, error) {
	secret, source := []byte(given), "TIFFIN_SECRET"
	if given == "" {
		source = filepath.Join(dir, "secret")
		kept, err := os.ReadFile(source)
		if errors.Is(err, fs.ErrNotExist) {
			if err = generateSecret(source); err == nil {
				kept, err = os.ReadFile(source)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("loading the secret: %w", err)
		}
		secret = bytes.TrimSpace(kept)
	}
	if len(secret) < minSecret {
		return nil, fmt.Errorf("%s holds %d bytes; a secret needs at least %d", source, len(secret), minSecret)
	}
	return secret, nil
}

// generateSecret links a finished file into place, so that of two commands started at once both get the same secret.
func generateSecret(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "secret-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(rand.Text() + rand.Text())
	if err = cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
