package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
)

const headerWithin = 100 // lines

func (r *reader) readCSV(text []byte) error {
	if !bytes.Contains(text, []byte{'\n'}) {
		text = bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'})
	}
	t, err := findTable(text)
	if err != nil {
		return err
	}
	h := t.header
	if r.speedUnit, r.accUnit = h.speed.unit, h.acc.unit; h.utc {
		r.times.Zone = time.UTC
	}
	err = r.times.learnOrder(func(yield func(int, string) bool) {
		for line, row := range t.rows(func(int, error) {}) {
			if !yield(line, h.timeIn(row)) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	for line, row := range t.rows(r.skip) {
		if unit := bare(h.speed.in(row)); len(r.Fixes) == 0 && unit != "" && speedUnits[unit] != 0 { // a row of units under the header
			r.speedUnit, r.accUnit = speedUnits[unit], lengthUnits[bare(h.acc.in(row))]
			continue
		}
		lat, lon := h.lat.in(row)+h.northSouth.in(row), h.lon.in(row)+h.eastWest.in(row)
		r.add(point{line, h.timeIn(row), lat, lon, h.acc.in(row), h.speed.in(row), h.bearing.in(row)})
	}
	return nil
}

// A table is a header and what follows it.
type table struct {
	header    *header
	separator rune
	line      int // the header's
	body      []byte
}

// findTable takes the first line that names a latitude and a longitude, under whichever separator makes it do so.
func findTable(text []byte) (*table, error) {
	t := &table{body: text}
	for line := range bytes.Lines(text) {
		if t.line, t.body = t.line+1, t.body[len(line):]; t.line > headerWithin {
			break
		}
		for _, t.separator = range ",;\t|" {
			row, _ := t.reader(line[:min(len(line), 1<<16)]).Read()
			if t.header = readHeader(row); t.header.lat.index < 0 || t.header.lon.index < 0 {
				continue
			}
			if err := t.header.check(); err != nil {
				return nil, fmt.Errorf("line %d: %w", t.line, err)
			}
			return t, nil
		}
	}
	return nil, fmt.Errorf("it is not GPX, and none of its first %d lines is a CSV header such as time,lat,lon", headerWithin)
}

func (t *table) reader(text []byte) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord, r.TrimLeadingSpace = t.separator, -1, true, true, t.separator != '\t'
	return r
}

// rows yields each row that may hold a fix, with its line.
func (t *table) rows(skip func(line int, cause error)) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		filled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
		for r, h := t.reader(t.body), t.header; ; {
			row, err := r.Read()
			if err != nil { // with lazy quotes, only the end
				return
			}
			line, _ := r.FieldPos(0)
			switch line += t.line; {
			case !slices.ContainsFunc(row, filled) || h.repeatedBy(row):
			case slices.ContainsFunc(row[min(len(row), len(h.headings)):], filled):
				skip(line, fmt.Errorf("it has %d values for %d headings: is a separator inside a value?", len(row), len(h.headings)))
			case r.InputOffset() == int64(len(t.body)) && strings.HasSuffix(row[len(row)-1], "\n"):
				skip(line, errors.New("a quotation mark is never closed, which hides every line after it"))
			case !yield(line, row):
				return
			}
		}
	}
}
