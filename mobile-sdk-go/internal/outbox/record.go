package outbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

// head is a file's first line. Each line after it is a record.
const (
	format, version = "tiffin-outbox ", "1"
	head            = format + version
)

// replay applies a file's sound records, and counts the others.
func replay(text []byte, apply func(record)) (damaged int, err error) {
	first, text, _ := bytes.Cut(text, []byte{'\n'})
	if v, err := strconv.Atoi(strings.TrimPrefix(string(first), format)); err == nil && string(first) != head {
		return 0, fmt.Errorf("it is in format %d, from a newer SDK; this one reads format %s", v, version)
	}
	for line := range bytes.Lines(text) {
		if r, ok := parse(line); ok {
			apply(r)
		} else {
			damaged++
		}
	}
	return damaged, nil
}

// A record is one change to the outbox. Exactly one field is set.
type record struct {
	Fix       *Fix      `json:"fix,omitempty"`
	Tap       *Tap      `json:"tap,omitempty"`
	FixesDone *[2]int64 `json:"fixes_done,omitempty"` // the first and last Seq
	TapDone   int64     `json:"tap_done,omitempty"`
	Settle    *int64    `json:"settle,omitempty"`
	ClockSet  *int64    `json:"clock_set,omitempty"`
}

func (o *Outbox) apply(r record) {
	switch {
	case r.Fix != nil && r.Fix.Seq > o.seq:
		o.fixes, o.seq = append(o.fixes, *r.Fix), r.Fix.Seq
	case r.Tap != nil && r.Tap.Seq > o.seq:
		o.taps, o.seq = append(o.taps, *r.Tap), r.Tap.Seq
	case r.FixesDone != nil:
		from := o.after(r.FixesDone[0] - 1)
		if o.fixes = slices.Delete(o.fixes, from, max(from, o.after(r.FixesDone[1]))); len(o.fixes) == 0 {
			o.fixes = nil // a backlog's memory is given back
		}
	case r.TapDone != 0:
		o.taps = slices.DeleteFunc(o.taps, func(t Tap) bool { return t.Seq == r.TapDone })
	case r.Settle != nil:
		o.eachUnsettled(func(s *Stamp) { s.settle(*r.Settle) })
	case r.ClockSet != nil:
		o.set = *r.ClockSet
	}
}

// records yields the fewest records that make the outbox as it is.
func (o *Outbox) records(yield func(record) bool) {
	if o.set != 0 && !yield(record{ClockSet: &o.set}) {
		return
	}
	for fixes, taps := o.fixes, o.taps; len(fixes)+len(taps) > 0; {
		var r record
		if len(taps) == 0 || len(fixes) > 0 && fixes[0].Seq < taps[0].Seq {
			r.Fix, fixes = &fixes[0], fixes[1:]
		} else {
			r.Tap, taps = &taps[0], taps[1:]
		}
		if !yield(r) {
			return
		}
	}
}

// line is a newline, a CRC-32 in hex, a space and JSON. The newline comes first, so that it ends whatever a torn write left.
func (r record) line() []byte {
	text, _ := json.Marshal(r) // only integers and strings
	return withSum(text)
}

func withSum(text []byte) []byte {
	return fmt.Appendf(nil, "\n%08x %s", crc32.ChecksumIEEE(text), text)
}

func parse(line []byte) (r record, ok bool) {
	sum, text, _ := bytes.Cut(bytes.TrimRight(line, "\n\x00"), []byte{' '}) // a power cut can leave zeros after it
	ok = string(sum) == fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)) && json.Unmarshal(text, &r) == nil
	return r, ok
}
