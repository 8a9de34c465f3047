// Package wire holds the values that cross package and process borders: ids, fixes, verdicts, orders and riders.
// Times are epoch milliseconds throughout.
package wire

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// IDRule says what ValidID accepts, for error messages.
const IDRule = "an id is 1 to 128 printable characters other than space, /, + and #"

// ValidID reports whether id may name a rider, an order or anyone else. Such an id is always exactly one topic level.
func ValidID(id string) bool {
	return id != "" && utf8.ValidString(id) && utf8.RuneCountInString(id) <= 128 &&
		!strings.ContainsFunc(id, func(r rune) bool {
			return r == ' ' || r == '/' || r == '+' || r == '#' || !unicode.IsPrint(r)
		})
}
