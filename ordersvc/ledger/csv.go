package ledger

import (
	"context"
	"encoding/csv"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// csvPage lines are read at a time, so that a slow reader holds no connection to the database.
const csvPage = 1000

// csvStatement answers with all the lines that follow a cursor and are before a time.
func (l *Ledger) csvStatement(ctx context.Context, a Account, after cursor, to int64) (*huma.StreamResponse, error) {
	lines, next, err := l.lines(ctx, a, after, to, csvPage)
	return &huma.StreamResponse{Body: func(call huma.Context) {
		call.SetHeader("Content-Type", "text/csv; charset=utf-8")
		call.SetHeader("Content-Disposition", `attachment; filename="statement.csv"`)
		w := csv.NewWriter(call.BodyWriter())
		rows := [][]string{{"time_utc", "kind", "order", "reference", "currency", "amount_minor", "commission_minor"}}
		for {
			for _, line := range lines {
				rows = append(rows, line.cells())
			}
			if w.WriteAll(rows) != nil || next == nil {
				return
			}
			var err error
			if lines, next, err = l.lines(call.Context(), a, *next, to, csvPage); err != nil {
				slog.Warn("cannot send a statement", "error", err)
				panic(http.ErrAbortHandler) // a broken connection tells the caller that this is not the whole
			}
			rows = rows[:0]
		}
	}}, err
}

func (line StatementLine) cells() []string {
	return []string{
		time.UnixMilli(line.At).UTC().Format(time.DateTime), string(line.Kind), asText(line.Order), asText(line.Reference), asText(line.Currency),
		strconv.FormatInt(line.Amount, 10), strconv.FormatInt(line.Commission, 10),
	}
}

// formulaStarts finds a formula at the start of a cell, or of what a spreadsheet with another separator takes for one.
var formulaStarts = regexp.MustCompile(`(^|[;\t\r\n])([ \f"]*[=+\-@])`)

// asText keeps a spreadsheet from running a cell as a formula.
func asText(cell string) string { return formulaStarts.ReplaceAllString(cell, "$1'$2") }
