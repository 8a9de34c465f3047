// Package need lets a test ask for something that may not be installed. Without it the test is skipped, visibly, except
// in CI, where it fails.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that lacks something.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s is not installed", name)
	}
	return path
}

// Dataset returns the files of public data that match a pattern under TIFFIN_DATASETS.
func Dataset(t testing.TB, pattern string) []string {
	t.Helper()
	dir := os.Getenv("TIFFIN_DATASETS")
	if dir == "" {
		t.Skip("TIFFIN_DATASETS is not set") // the data is not the project's to install, so not even CI must have it
	}
	files, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(files) == 0 {
		t.Fatalf("%s holds no %s", dir, pattern)
	}
	return files
}
