package ledger

import (
	"strings"
	"testing"
)

func FuzzNoPartOfACellIsAFormula(f *testing.F) {
	for _, cell := range []string{"=1+1", "a;-2", " \"@x", "a\r\n\t+1", "o-1"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		text := asText(cell)
		if strings.ReplaceAll(text, "'", "") != strings.ReplaceAll(cell, "'", "") {
			t.Errorf("it became %q", text)
		}
		for _, separator := range []string{";", "\t", "\r", "\n"} {
			for part := range strings.SplitSeq(text, separator) {
				if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@") == 0 {
					t.Errorf("%q holds the formula %q", text, part)
				}
			}
		}
	})
}
