package extract

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// The format's own limits, in bytes.
const (
	largestHeader = 64 << 10
	largestBlock  = 32 << 20
)

var (
	errNotPBF   = errors.New("it is not an .osm.pbf file; `osmium cat FILE -o new.osm.pbf` converts XML")
	errCut      = errors.New("it is cut short or damaged")
	errEncoding = errors.New("its nodes are not dense, or it is compressed with something other than zlib; `osmium cat FILE -o new.osm.pbf` converts it")
)

// check walks a file's blocks for what the decoder would take for the end of a good file, or would panic at.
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
		if block != 1 { // a writer encodes all blocks alike, and nodes come first
			at += int64(length)
		} else if blob, _ := read(int64(length)); !decodable(blob) {
			return errEncoding
		}
	}
	return nil
}

// decodable is false for a block that is packed with something other than zlib, or has nodes that are not dense.
func decodable(blob []byte) bool {
	content := field(blob, 1)
	if packed := field(blob, 3); packed != nil {
		if r, err := zlib.NewReader(bytes.NewReader(packed)); err == nil { // the decoder reports damage
			content, _ = io.ReadAll(io.LimitReader(r, largestBlock))
		}
	} else if content == nil {
		return false
	}
	return field(field(content, 2), 1) == nil
}

// field is the first value of a field in a protobuf message, or nil.
func field(message []byte, wanted protowire.Number) []byte {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == wanted {
			_, _, tag := protowire.ConsumeTag(message)
			value := message[tag:size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			return value
		}
		message = message[size:]
	}
}
