// Package table reads CSV as people and spreadsheets save it: with any usual separator and line ending, in UTF-8 or
// UTF-16, with titles above the header and empty rows below it. What the columns mean is for its callers to say.
package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	unicodes "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// HeaderWithin is how many lines are searched for the header.
const HeaderWithin = 100

// longestRow is in bytes. Even an empty cell takes dozens of them in memory.
const longestRow = 1 << 20

// Text reads a file of at most so many bytes, and ends its lines with \n.
func Text(file io.Reader, most int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicodes.BOMOverride(transform.Nop)), int64(most)+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > most:
		return nil, fmt.Errorf("it is over %d MiB", most>>20)
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("it is empty")
	case bytes.Contains(text[:min(len(text), 64)], []byte{0}):
		return nil, errors.New("it is not text: unpack it, or save it as CSV in UTF-8")
	case bytes.Contains(text, []byte{'\r'}):
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte{'\n'}), []byte{'\r'}, []byte{'\n'})
	}
	return text, nil
}

// A Table is a header and what follows it.
type Table struct {
	Headings  []string // as they are written
	Separator rune
	Line      int // the header's
	body      []byte
}

// Find takes the first line whose Bare cells isHeader accepts, under whichever separator makes it do so. It returns
// nil if there is none. A space may be among the separators, and then stands for any number of them.
func Find(text []byte, separators string, isHeader func(headings []string) bool) *Table {
	t := &Table{body: text}
	for line := range bytes.Lines(text) {
		if t.Line, t.body = t.Line+1, t.body[len(line):]; t.Line > HeaderWithin {
			break
		}
		for _, t.Separator = range separators {
			t.Headings, _ = t.reader(bytes.NewReader(line[:min(len(line), 1<<16)])).Read()
			var bare []string
			for _, heading := range t.Headings {
				bare = append(bare, Bare(heading))
			}
			if isHeader(bare) {
				return t
			}
		}
	}
	return nil
}

// Bare is a heading in lower case, with only its letters and digits.
func Bare(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

func (t *Table) reader(text io.Reader) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord, r.TrimLeadingSpace = t.Separator, -1, true, true, t.Separator != '\t'
	return r
}

// A Row is the cells of one row. It is good only until the next.
type Row []string

// Cell is without the space around it, and empty for a column that the row lacks, such as -1.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r) {
		return ""
	}
	cell := strings.TrimSpace(r[column])
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) { // how a spreadsheet is told to leave 007 alone
		return cell[2 : len(cell)-1]
	}
	return cell
}

// Rows yields each row that holds something, with its line. One whose cells can't be told apart goes to skip instead.
func (t *Table) Rows(skip func(line int, cause error)) iter.Seq2[int, Row] {
	return func(yield func(int, Row) bool) {
		filled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
		text := &io.LimitedReader{R: bytes.NewReader(t.body)}
		for r := t.reader(text); r.InputOffset() < int64(len(t.body)); {
			start := r.InputOffset()
			text.N = longestRow + 1
			row, err := r.Read()
			if err != nil { // with lazy quotes, only when there were empty lines and no more
				continue
			}
			line, _ := r.FieldPos(0)
			switch line += t.Line; {
			case r.InputOffset()-start > longestRow:
				skip(line, errors.New("it is over 1 MiB long, or a quotation mark is never closed, and nothing after it is read"))
				return
			case !slices.ContainsFunc(row, filled) || t.repeatsHeader(row):
			case t.hidesLines(row, t.body[start:r.InputOffset()]):
				skip(line, errors.New("a quotation mark is never closed, which hides the lines after it"))
			case slices.ContainsFunc(row[min(len(row), len(t.Headings)):], filled):
				skip(line, fmt.Errorf("it has %d values for %d headings: is a separator inside a value?", len(row), len(t.Headings)))
			case !yield(line, row):
				return
			}
		}
	}
}

// repeatsHeader knows the header again in files that were joined end to end.
func (t *Table) repeatsHeader(row []string) bool {
	shared := min(len(row), len(t.Headings))
	return shared > 1 && slices.EqualFunc(row[:shared], t.Headings[:shared], func(a, b string) bool {
		return strings.EqualFold(strings.Trim(a, " \ufeff"), strings.TrimSpace(b))
	})
}

// hidesLines holds a row to the strict rules of quoting if it runs over several lines. Within one, 12" pizza does no harm.
func (t *Table) hidesLines(row []string, text []byte) bool {
	if !slices.ContainsFunc(row, func(cell string) bool { return strings.Contains(cell, "\n") }) {
		return false
	}
	strict := t.reader(bytes.NewReader(text))
	strict.LazyQuotes = false
	_, err := strict.Read()
	return err != nil
}
