package extract

import (
	"bytes"
	"compress/zlib"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func FuzzCheck(f *testing.F) {
	const header, data = "\x00\x00\x00\x0d\x0a\x09OSMHeader\x18\x02\x0a\x00", "\x00\x00\x00\x0b\x0a\x07OSMData\x18\x04\x0a\x02\x12\x00"
	f.Add([]byte(header + data + data))
	f.Fuzz(func(t *testing.T, file []byte) {
		whole := check(bytes.NewReader(file), int64(len(file))) == nil
		if whole && check(bytes.NewReader(file[:len(file)-1]), int64(len(file)-1)) == nil {
			t.Error("a file passes both with and without its last byte")
		}
	})
}

func FuzzABlockIsUnpackedOnlyToTheSizeThatItStates(f *testing.F) {
	f.Add([]byte("content"), uint32(7), uint32(7))
	f.Add([]byte("content"), uint32(7), uint32(1))
	f.Fuzz(func(t *testing.T, content []byte, first, last uint32) {
		var packed bytes.Buffer
		w, _ := zlib.NewWriterLevel(&packed, zlib.NoCompression)
		_, _ = w.Write(content)
		w.Close()
		blob := protowire.AppendBytes(append(protowire.AppendVarint([]byte{0x10}, uint64(first)), 0x1a), packed.Bytes())
		got, err := unpack(protowire.AppendVarint(append(blob, 0x10), uint64(last))) // a decoder keeps the last
		if (err == nil) != (int(last) == len(content)) || err == nil && !bytes.Equal(got, content) {
			t.Errorf("it gave %q: %v", got, err)
		}
	})
}
