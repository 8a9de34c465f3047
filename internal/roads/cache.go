package roads

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"tiffin/internal/extract"
)

// cacheVersion must rise with any change to what is stored, or to what is made of an extract.
const cacheVersion = 4

// A cache is one file for each vehicle: a key, the router's arrays as they lie in memory, and a checksum. The arrays
// are used where they are read, so loading takes no time or memory beyond the file's. The zero cache holds nothing.
type cache struct {
	path string
	key  [sha256.Size]byte
}

func cacheFor(source extract.Source, vehicle Vehicle, dir string) (cache, error) {
	name, isFile := source.(extract.File)
	if !isFile || dir == "" {
		return cache{}, nil
	}
	file, err := os.Open(string(name))
	if err != nil {
		return cache{}, err
	}
	defer file.Close()
	hash := sha256.New()
	fmt.Fprintln(hash, cacheVersion, runtime.GOARCH, vehicle)
	_, err = io.Copy(hash, file)
	return cache{filepath.Join(dir, string(vehicle)+".graph"), [sha256.Size]byte(hash.Sum(nil))}, err
}

// An array is a slice whose items hold no pointers.
type array interface {
	bytes() []byte
	adopt([]byte)
}

type slice[T any] struct{ of *[]T }

func arrayOf[T any](items *[]T) array { return slice[T]{items} }

func (s slice[T]) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(*s.of))), len(*s.of)*int(unsafe.Sizeof((*s.of)[0])))
}

func (s slice[T]) adopt(b []byte) {
	if *s.of = nil; len(b) > 0 {
		*s.of = unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/int(unsafe.Sizeof((*s.of)[0])))
	}
}

func (r *Router) arrays() []array {
	g, h := r.graph, &r.hierarchy
	return []array{
		arrayOf(&g.segments), arrayOf(&g.points), arrayOf(&g.grid.starts), arrayOf(&g.grid.items),
		arrayOf(&g.exits.starts), arrayOf(&g.exits.items), arrayOf(&g.heads), arrayOf(&g.after), arrayOf(&g.vertices.starts), arrayOf(&g.vertices.items),
		arrayOf(&h.ranks), arrayOf(&h.arcs.starts), arrayOf(&h.arcs.items), arrayOf(&h.origins),
	}
}

// Each array follows its length, and is padded to a whole number of words.
const word = 8

func (c cache) load(r *Router) bool {
	data, err := os.ReadFile(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	end := len(data) - crc32.Size
	if err != nil || end < len(c.key) || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		slog.Warn("the cache of roads is damaged or unreadable, and will be made again", "file", c.path)
		return false
	}
	if [sha256.Size]byte(data) != c.key {
		return false
	}
	data = data[len(c.key):end]
	for _, a := range r.arrays() {
		if len(data) < word || binary.LittleEndian.Uint64(data) > uint64(len(data)-word)&^(word-1) {
			return false
		}
		size := int(binary.LittleEndian.Uint64(data))
		a.adopt(data[word : word+size])
		data = data[word+size+-size&(word-1):]
	}
	return true
}

// save only warns if it fails, as the roads work without a cache.
func (c cache) save(r *Router) {
	if c.path == "" {
		return
	}
	if err := c.write(r); err != nil {
		slog.Warn("the roads could not be cached, and will be prepared again at the next start", "error", err)
	}
}

// write needs no sync or rename: a file that is not whole fails its checksum.
func (c cache) write(r *Router) error {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(c.path)
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	w := bufio.NewWriter(io.MultiWriter(file, sum)) // which keeps its first error for Flush
	_, _ = w.Write(c.key[:])
	for _, a := range r.arrays() {
		b := a.bytes()
		for _, part := range [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(b))), b, make([]byte, -len(b)&(word-1))} {
			_, _ = w.Write(part)
		}
	}
	if err = w.Flush(); err == nil {
		_, err = file.Write(sum.Sum(nil))
	}
	return cmp.Or(err, file.Close())
}
