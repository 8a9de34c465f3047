package api

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzValuesAreCountedAsTheStandardLibraryReadsThem(f *testing.F) {
	f.Add([]byte(`{"a": [1, "x,\"[\\", {}], "b,": [[], null]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		got := countValues(text)
		if !json.Valid(text) {
			return
		}
		// Every value but the outermost counts, and an empty array or object once more. A key is no value.
		d, want := json.NewDecoder(bytes.NewReader(text)), -1
		d.UseNumber()
		var walk func()
		walk = func() {
			want++
			token, _ := d.Token()
			if opening, ok := token.(json.Delim); ok {
				if !d.More() {
					want++
				}
				for ; d.More(); walk() {
					if opening == '{' {
						_, _ = d.Token()
					}
				}
				_, _ = d.Token()
			}
		}
		if walk(); got != want {
			t.Errorf("it counts %d, not %d", got, want)
		}
	})
}
