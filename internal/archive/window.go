package archive

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
)

// Parquet has no checksum for its footer or for its pages' headers, so the manifest has one for each block of a file.
const blockSize = 16 << 10

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("it is damaged, as it fails its checksum; put back a copy from a backup")
)

// checksums covers data, which starts where a block does.
func checksums(data []byte) string {
	var sums []byte
	for block := range slices.Chunk(data, blockSize) {
		sums = binary.BigEndian.AppendUint32(sums, crc32.Checksum(block, castagnoli))
	}
	return string(sums)
}

// A window reads a file through the last range that it fetched, so that a footer or a row group costs one request. It
// lets no byte through unchecked.
type window struct {
	ctx   context.Context
	files Files
	of    file
	start int64
	data  []byte
}

func (w *window) cover(start, size int64) error {
	if start >= w.start && start+size <= w.start+int64(len(w.data)) {
		return nil
	}
	first, end := start/blockSize, (start+size+blockSize-1)/blockSize
	if end*crc32.Size > int64(len(w.of.checksums)) {
		return errDamaged
	}
	ctx, cancel := context.WithTimeout(w.ctx, patience)
	defer cancel()
	size = min(end*blockSize, w.of.size) - first*blockSize
	w.start, w.data = first*blockSize, slices.Grow(w.data[:0], int(size))[:size]
	err := w.files.Read(ctx, w.of.name, w.start, w.data)
	if err == nil && checksums(w.data) != w.of.checksums[first*crc32.Size:end*crc32.Size] {
		err = errDamaged
	}
	if err != nil {
		w.data = nil
	}
	return err
}

func (w *window) ReadAt(p []byte, start int64) (int, error) {
	if err := w.cover(start, int64(len(p))); err != nil {
		return 0, err
	}
	return copy(p, w.data[start-w.start:]), nil
}
