package extract

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// The format's own limits, in bytes.
const (
	largestHeader = 64 << 10
	largestBlock  = 32 << 20
)

var (
	errNotPBF     = errors.New("it is not an .osm.pbf file; `osmium cat FILE -o new.osm.pbf` converts XML")
	errCut        = errors.New("it is cut short or damaged")
	errLargeBlock = errors.New("it has a block of over 32 MiB, which the format does not allow")
	errEncoding   = errors.New("its nodes are not dense, or it is compressed with something other than zlib; `osmium cat FILE -o new.osm.pbf` converts it")
)

// check walks a file's blocks for what the decoder would take for the end of a good file, would panic at, or
// would run out of memory on.
func check(file io.ReaderAt, size int64) error {
	fault := errNotPBF
	for at, block := int64(0), 0; at < size || block == 0; block++ {
		read := func(n int64) ([]byte, bool) {
			b := make([]byte, n)
			got, _ := file.ReadAt(b, at)
			at += n
			return b, got == len(b)
		}
		prefix, whole := read(4)
		if !whole || binary.BigEndian.Uint32(prefix) >= largestHeader {
			return fault
		}
		header, whole := read(int64(binary.BigEndian.Uint32(prefix)))
		length, _ := protowire.ConsumeVarint(field(header, 3))
		if !whole || block == 0 && string(field(header, 1)) != "OSMHeader" {
			return fault
		}
		if fault = errCut; length == 0 || length >= largestBlock || at+int64(length) > size {
			return fault
		}
		blob, _ := read(int64(length))
		if content, err := unpack(blob); err != nil {
			return err
		} else if block > 0 && hasSparseNodes(content) {
			return errEncoding
		}
	}
	return nil
}

// unpack inflates no more than a block says it holds. The decoder would inflate all of it, and only then compare.
func unpack(blob []byte) ([]byte, error) {
	size, _ := protowire.ConsumeVarint(field(blob, 2))
	switch raw, packed := field(blob, 1), field(blob, 3); {
	case packed == nil && raw != nil:
		return raw, nil
	case packed == nil:
		return nil, errEncoding
	case size > largestBlock:
		return nil, errLargeBlock
	default:
		content := make([]byte, size+1)
		r, err := zlib.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil, errCut
		}
		if n, _ := io.ReadFull(r, content); n != int(size) { // the decoder reports other damage
			return nil, errCut
		}
		return content[:size], nil
	}
}

func hasSparseNodes(block []byte) bool {
	for group := range fields(block, 2) {
		if field(group, 1) != nil {
			return true
		}
	}
	return false
}

// field is the last value of a field in a protobuf message, which is the one that a decoder keeps, or nil.
func field(message []byte, wanted protowire.Number) (last []byte) {
	for value := range fields(message, wanted) {
		last = value
	}
	return last
}

func fields(message []byte, wanted protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			number, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(message)
			value := message[tag:size]
			if message = message[size:]; kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if number == wanted && !yield(value) {
				return
			}
		}
	}
}
