//go:build !race

package e2e

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	enc "encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"tiffin/internal/extract/extracttest"
)

const bombSize = 2<<30 - 1<<20

// deflateBomb is 2 MB that inflate to bombSize zeros.
func deflateBomb() []byte {
	var mebibyte bytes.Buffer
	w, _ := flate.NewWriter(&mebibyte, flate.BestCompression)
	_, _ = w.Write(make([]byte, 1<<20))
	_ = w.Flush()
	return append(bytes.Repeat(mebibyte.Bytes(), bombSize>>20), 0x03, 0x00) // and an empty last block
}

// osmBomb is an extract whose third block says that it inflates to so many bytes.
func osmBomb(says uint64) []byte {
	number := func(field protowire.Number, v uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), v)
	}
	block := func(blob []byte) []byte {
		header := append([]byte("\x0a\x07OSMData"), number(3, uint64(len(blob)))...)
		return slices.Concat(enc.BigEndian.AppendUint32(nil, uint32(len(header))), header, blob)
	}
	bomb := protowire.AppendBytes(append(number(2, says), 0x1a), append([]byte{0x78, 0x9c}, deflateBomb()...))
	return slices.Concat(extracttest.Encode(nil), block([]byte("\x0a\x02\x0a\x00")), block(bomb))
}

// backupBomb is a backup with a bomb in place of each file of its archive.
func backupBomb(t *testing.T, backup string) []byte {
	good, err := zip.OpenReader(backup)
	must(t, err)
	defer good.Close()
	var bad bytes.Buffer
	w := zip.NewWriter(&bad)
	for _, f := range good.File {
		if !strings.HasPrefix(f.Name, "archive/") {
			must(t, w.Copy(f))
			continue
		}
		bomb := deflateBomb()
		entry, err := w.CreateRaw(&zip.FileHeader{Name: f.Name, Method: zip.Deflate, CompressedSize64: uint64(len(bomb)), UncompressedSize64: bombSize})
		must(t, err)
		_, err = entry.Write(bomb)
		must(t, err)
	}
	must(t, w.SetComment(good.Comment))
	must(t, w.Close())
	return bad.Bytes()
}

func (n *node) commandExcesses() []excess {
	run := func(t *testing.T, memory int, input io.Reader, args ...string) string {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		args = slices.Concat(capped(memory), []string{binary}, args)
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir, cmd.Stdin, cmd.Env = t.TempDir(), input, []string{"TIFFIN_SECRET=" + secret}
		out, _ := cmd.CombinedOutput()
		return fmt.Sprintf("exit %d: %s", cmd.ProcessState.ExitCode(), out)
	}
	saved := func(t *testing.T, name string, content []byte) string {
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, content, 0o600))
		return path
	}
	replays := func(memory int, input io.Reader) func(*testing.T) string {
		return func(t *testing.T) string { return run(t, memory, input, "replay", "-", "--http", "http://"+n.http) }
	}
	serves := func(extract []byte) func(*testing.T) string {
		return func(t *testing.T) string {
			return run(t, memoryCap, nil, "serve", "--mqtt", "", "--http", "127.0.0.1:0", "--osm", saved(t, "city.osm.pbf", extract))
		}
	}
	return []excess{
		{"the cap bites", replays(memoryCap/4, spaces), "^exit 2: .*(out of memory|cannot allocate)"},
		{"a trace that never ends", replays(memoryCap, spaces), "^exit 1: .*over 256 MiB"},
		{"GPX a million deep", replays(memoryCap, strings.NewReader("<gpx>"+strings.Repeat("<a>", 1_000_000))), "^exit 1: .*no GPX track"},
		{"a trace of 50 million columns", replays(memoryCap, io.MultiReader(strings.NewReader("time,lat,lon\n"), io.LimitReader(endless(strings.Repeat(",", 512)), 50_000_000))), "^exit 1: .*line 2.*over 1 MiB"},
		{"an instance's file of 100 GB", func(t *testing.T) string {
			file := saved(t, "restaurants.txt", nil)
			must(t, os.Truncate(file, 100<<30)) // which takes no room
			return run(t, memoryCap, nil, "mdrp", filepath.Dir(file), "--out", "out")
		}, "^exit 1: .*over 64 MiB"},
		{"an extract's header of 4 GiB", serves([]byte("\xff\xff\xff\xff")), "^exit 1: .*not an .osm.pbf"},
		{"an extract's block of 2 GiB", serves(osmBomb(bombSize)), "^exit 1: .*over 32 MiB"},
		{"one that says it is small", serves(osmBomb(1000)), "^exit 1: .*damaged"},
		{"a bomb in a backup", func(t *testing.T) string {
			backup := filepath.Join(t.TempDir(), "good.zip")
			run(t, memoryCap, nil, "backup", backup, "--data", n.data)
			return run(t, memoryCap, nil, "restore", saved(t, "bad.zip", backupBomb(t, backup)))
		}, "^exit 1: .*archive's file.*bytes"},
		{"a billion riders in a demo", func(t *testing.T) string { return run(t, memoryCap, nil, "demo", "--riders", "1000000000") }, "^exit [1-9].*1000"},
	}
}
