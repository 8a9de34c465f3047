package extract

import (
	"bytes"
	"testing"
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
