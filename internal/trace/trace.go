// Package trace reads a recorded ride from a GPX or CSV file, and replays it to a server as a rider.
package trace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"tiffin/internal/table"
	"tiffin/internal/wire"
)

// MaxBytes is the largest file that is read: over a week of GPX at a fix a second.
const MaxBytes = 256 << 20

// Options settle what a file leaves open.
type Options struct {
	Dates string         // "dmy" or "mdy", for a date such as 03/04/2020; "" if the file must show which
	Zone  *time.Location // of times that name none; nil if unknown
}

// A Trace is the fixes of one file, in order of time.
type Trace struct {
	Fixes    []wire.Fix
	Zoneless bool    // the times name no zone and none was given, so only the intervals between them are known
	Skipped  int     // points that could not be read
	Causes   []error // of the first few
}

// A point is one fix as the file spells it.
type point struct {
	line                                int
	time, lat, lon, acc, speed, bearing string
}

// Read tells GPX from CSV by the content. It skips a point that it cannot read, and fails if that leaves none.
func Read(file io.Reader, options Options) (*Trace, error) {
	text, err := table.Text(file, MaxBytes)
	if err != nil {
		return nil, err
	}
	r := &reader{times: times{Options: options}, speedUnit: 1, accUnit: 1}
	if bytes.TrimSpace(text)[0] == '<' {
		err = r.readGPX(bytes.ToValidUTF8(text, []byte("?")))
	} else {
		err = r.readCSV(text)
	}
	if err != nil {
		return nil, err
	}
	return r.finish()
}

type reader struct {
	Trace
	times              times
	speedUnit, accUnit float64 // in m/s and metres
}

func (r *reader) skip(line int, cause error) {
	const most = 5
	if r.Skipped++; len(r.Causes) < most {
		r.Causes = append(r.Causes, fmt.Errorf("line %d: %w", line, cause))
	}
}

func (r *reader) add(p point) {
	n := numbersLike(p.lat, p.lon)
	lat, latErr := n.degrees("latitude", p.lat, 90, "N", "S")
	lon, lonErr := n.degrees("longitude", p.lon, 180, "E", "W")
	ts, timeErr := r.times.parse(p.time, n)
	if err := cmp.Or(latErr, lonErr, timeErr); err != nil {
		r.skip(p.line, err)
		return
	}
	r.Fixes = append(r.Fixes, wire.Fix{
		TS: ts, Lat: lat, Lon: lon,
		Acc: n.measure(p.acc, r.accUnit, lengthUnits), Speed: n.measure(p.speed, r.speedUnit, speedUnits),
		Bearing: n.measure(p.bearing, 1, angleUnits),
	})
}

func (r *reader) finish() (*Trace, error) {
	if len(r.Fixes) == 0 {
		return nil, errors.Join(append([]error{errors.New("it holds no fix with a time and a place")}, r.Causes...)...)
	}
	slices.SortStableFunc(r.Fixes, func(a, b wire.Fix) int { return cmp.Compare(a.TS, b.TS) })
	// A spreadsheet that drops the seconds, or writes 1.56427E+12, leaves many places at each time.
	clashes := 0
	for i, f := range r.Fixes[1:] {
		if before := r.Fixes[i]; f.TS == before.TS && f.TS%10_000 == 0 && f.Place != before.Place {
			clashes++
		}
	}
	if 3*clashes >= len(r.Fixes) {
		return nil, fmt.Errorf("%d of its %d fixes repeat the time of another: the times were rounded, as a spreadsheet does; save them with their seconds", clashes, len(r.Fixes))
	}
	r.Zoneless = r.times.zoneless
	return &r.Trace, nil
}
