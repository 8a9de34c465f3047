package table

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func FuzzRowsComeInOrderAndFitTheHeader(f *testing.F) {
	for _, seed := range []string{"A title\r\nid;name\r\n1;\"a\nb\"\r\n\r\n2;=\"007\"", "\xff\xfei\x00d\x00", "id name\n1  12\" x\n\"open\n2", "id,name\nid,name\n1,2,3"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		text, err := Text(bytes.NewReader(file), 1<<20)
		if err != nil {
			return
		}
		table := Find(text, ",;\t| ", func(headings []string) bool { return slices.Contains(headings, "id") })
		if table == nil {
			return
		}
		last, lines := table.Line, 1+bytes.Count(text, []byte{'\n'})
		next := func(line int, _ error) {
			if line <= last || line > lines {
				t.Fatalf("line %d of %d came after line %d", line, lines, last)
			}
			last = line
		}
		for line, row := range table.Rows(next) {
			next(line, nil)
			for i := range row {
				if row.Cell(i) != "" && i >= len(table.Headings) {
					t.Fatalf("%q has a value under none of %q", row, table.Headings)
				}
			}
		}
	})
}

func TestAnyNumberOfEmptyLinesHidesNoRow(t *testing.T) {
	rows := strings.Repeat("1,2\n", 1000)
	table := Find([]byte("a,b\n"+rows+strings.Repeat("\n", 3*longestRow/2)+rows), ",", func([]string) bool { return true })
	count := 0
	for range table.Rows(func(line int, cause error) { t.Errorf("line %d: %v", line, cause) }) {
		count++
	}
	if count != 2000 {
		t.Errorf("%d rows were read", count)
	}
}
