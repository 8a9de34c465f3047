package mdrp

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	unicodes "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	largestFile  = 64 << 20
	headerWithin = 20 // lines
)

// readTable calls each for every row below the header, with the cells in the order of columns. The file may have been
// through a spreadsheet: other separators, encodings and column orders, titles and empty rows make no difference.
func readTable(path string, columns []string, each func(*row)) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	var separator rune
	var places []int
	var seen points
	number, width := 0, 0
	for line := range strings.Lines(text) {
		if number++; places == nil {
			if separator, places, width = header(line, columns); places == nil && number == headerWithin {
				break
			}
			continue
		}
		cells, err := split(line, separator)
		r := row{columns: columns, err: err, points: &seen}
		if err == nil && len(cells) == 0 {
			continue
		} else if len(cells) > width {
			r.fail("it has %d fields, and the header %d", len(cells), width)
		}
		for i, place := range places {
			if place >= len(cells) || cells[place] == "" {
				r.fail("%s is missing", columns[i])
				break
			}
			r.cells = append(r.cells, cells[place])
		}
		if r.err == nil {
			each(&r)
		}
		if r.err != nil {
			return fmt.Errorf("%s, line %d: %w", path, number, r.err)
		}
	}
	if places == nil {
		return fmt.Errorf("%s has no header line that names each of these columns once: %s", path, strings.Join(columns, ", "))
	}
	if seen.doubtful != "" && !seen.decimal {
		return fmt.Errorf("%s has numbers such as %s, whose point could mark thousands or decimals: save them as whole numbers", path, seen.doubtful)
	}
	return nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicodes.BOMOverride(transform.Nop)), largestFile+1))
	if len(text) > largestFile {
		return "", fmt.Errorf("%s is larger than %d MiB", path, largestFile>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// header finds the separator by which a line names all the columns, and their places. It returns no places if there is none.
func header(line string, columns []string) (separator rune, places []int, width int) {
	for _, separator := range "\t,;| " {
		cells, _ := split(line, separator)
		places = nil
		for i, cell := range cells {
			cells[i] = letters(cell)
		}
		for _, column := range columns {
			if i := slices.Index(cells, letters(column)); i >= 0 && !slices.Contains(cells[i+1:], cells[i]) {
				places = append(places, i)
			}
		}
		if len(places) == len(columns) {
			return separator, places, len(cells)
		}
	}
	return 0, nil, 0
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// split returns a line's cells, without the empty ones at its end.
func split(line string, separator rune) ([]string, error) {
	if separator == ' ' {
		return strings.Fields(line), nil
	}
	cells := strings.Split(line, string(separator))
	if strings.Contains(line, `"`) {
		reader := csv.NewReader(strings.NewReader(strings.TrimRight(line, " \n")))
		reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
		var err error
		if cells, err = reader.Read(); err != nil {
			return nil, errors.New("a quotation mark is out of place")
		}
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, nil
}
