package ingest

import (
	"slices"
	"strconv"
	"strings"

	"tiffin/internal/wire"
)

// Tally is a JSON object that counts a message's verdicts, keyed by verdict, or by verdict and reason code. A message
// that can't be read counts as one refusal.
func (m *Message) Tally() string {
	entries := m.Entries
	if m.Unreadable != 0 {
		entries = []wire.Entry{refused(0, m.Unreadable)}
	}
	type count struct {
		wire.Result
		n int64
	}
	counts := make([]count, 0, 8)
	for _, e := range entries {
		if i := slices.IndexFunc(counts, func(c count) bool { return c.Result == e.Result }); i >= 0 {
			counts[i].n++
		} else {
			counts = append(counts, count{e.Result, 1})
		}
	}
	text := append(make([]byte, 0, 128), '{')
	for i, c := range counts {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(text, '"'), c.Verdict.String()...)
		if code, _, ok := strings.Cut(c.Reason.String(), ":"); ok {
			text = append(append(text, ' '), code...)
		}
		text = strconv.AppendInt(append(text, `":`...), c.n, 10)
	}
	return string(append(text, '}'))
}
