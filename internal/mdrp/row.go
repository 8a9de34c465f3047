package mdrp

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A row is a line of a table. Its methods keep the first fault that they find.
type row struct {
	columns, cells []string
	err            error
	points         *points
}

// points is what a file's numbers show of its points: 8.317 may be 8317, unless another number rules that out.
type points struct {
	doubtful string
	decimal  bool
}

func (r *row) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

func (r *row) number(i int, least, most float64) float64 {
	cell := r.cells[i]
	x, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	switch {
	case err != nil || math.IsNaN(x):
		r.fail("%s is %.40q, which is not a number", r.columns[i], cell)
	case x < least || x > most:
		r.fail("%s is %.40s, and must be from %.0f to %.0f", r.columns[i], cell, least, most)
	case thousands.MatchString(cell) && strings.Contains(cell, ","):
		r.fail("%s is %q, and the comma could mark thousands or decimals: save numbers without it", r.columns[i], cell)
	case thousands.MatchString(cell):
		r.points.doubtful = cell
	case math.Abs(x) >= 1000 || strings.Contains(cell, "."):
		r.points.decimal = true
	}
	return x
}

func (r *row) minute(i int) int {
	x := r.number(i, 0, lastMinute)
	if x != math.Trunc(x) {
		r.fail("%s is %.40s, and must be a whole number of minutes", r.columns[i], r.cells[i])
	}
	return int(x)
}
