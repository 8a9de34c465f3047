package ingest

import (
	"bytes"
	"math"
	"sync"

	json "github.com/goccy/go-json"

	"tiffin/internal/wire"
)

const (
	maxFixes = 50_000   // in one message: two days of one fix every 4 s
	keptUpTo = 64 << 10 // bytes of payload; a backlog's buffers are not worth keeping
)

// A reading is a fix as it was sent. NaN is a member that was missing or null.
type reading struct {
	TS      float64 `json:"ts"` // some clients' clocks give fractions
	Lat     float64 `json:"lat"`
	Lon     float64 `json:"lon"`
	Acc     float64 `json:"acc"`
	Speed   float64 `json:"speed"`
	Bearing float64 `json:"bearing"`
}

var blank = reading{math.NaN(), math.NaN(), math.NaN(), math.NaN(), math.NaN(), math.NaN()}

// A Format fills m.Entries with a payload's fixes, those that are invalid already refused. It returns a reason if the
// payload as a whole can't be read.
type Format func(m *Message, payload []byte, now int64) wire.Reason

// Native is Tiffin's own Format: a fix or an array of them in JSON, or tiffinpb.Fixes.
func Native(m *Message, payload []byte, now int64) wire.Reason {
	if isProtobuf(payload) {
		return m.decodeProtobuf(payload, now)
	}
	if payload = bytes.TrimLeft(payload, " \t\r\n"); len(payload) == 0 || payload[0] != '[' {
		e := m.decodeFix(payload, now)
		if e.Reason == wire.NotAFix && !json.Valid(payload) {
			return wire.NotJSON
		}
		m.Entries = append(m.Entries, e)
		return 0
	}
	if tooMany(payload) {
		return wire.TooMany
	}
	elements := splits.Get().(*[]json.RawMessage)
	if len(payload) <= keptUpTo {
		defer splits.Put(elements)
	}
	if json.Unmarshal(payload, elements) != nil {
		return wire.NotJSON
	}
	for _, element := range *elements {
		m.Entries = append(m.Entries, m.decodeFix(element, now))
	}
	return 0
}

var splits = sync.Pool{New: func() any { return new([]json.RawMessage) }}

// tooMany counts an array into elements of one byte, so that a message past the limit costs little memory.
func tooMany(array []byte) bool {
	if bytes.Count(array, []byte{','}) < maxFixes {
		return false
	}
	var count []skipped
	return json.Unmarshal(array, &count) == nil && len(count) > maxFixes
}

type skipped struct{ _ byte }

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func (m *Message) decodeFix(text []byte, now int64) wire.Entry {
	m.reading = blank
	if json.Unmarshal(text, &m.reading) != nil {
		return refused(0, wire.NotAFix)
	}
	return m.reading.entry(now)
}

// entry is the fix, or its refusal if it is invalid.
func (r *reading) entry(now int64) wire.Entry {
	var ts int64
	if !math.IsNaN(r.TS) {
		ts = int64(max(0, min(r.TS, 1<<53)))
	}
	switch {
	case math.IsNaN(r.TS):
		return refused(ts, wire.NoTime)
	case math.IsNaN(r.Lat) || math.IsNaN(r.Lon):
		return refused(ts, wire.NoPlace)
	case math.Abs(r.Lat) > wire.MaxLat || math.Abs(r.Lon) > 180:
		return refused(ts, wire.OffTheMap)
	case r.Lat == 0 && r.Lon == 0:
		return refused(ts, wire.NoSignal)
	case wire.InSeconds(ts):
		return refused(ts, wire.Seconds)
	case ts > now+wire.MaxAhead:
		return refused(ts, wire.Future)
	case ts < now-wire.MaxAge:
		return refused(ts, wire.TooOld)
	}
	const worldWide, supersonic = 2e7, 1000
	return wire.Entry{Fix: wire.Fix{
		TS: ts, Place: wire.Place{Lat: r.Lat, Lon: r.Lon},
		Acc: optional(min(r.Acc, worldWide), worldWide), Speed: optional(r.Speed, supersonic), Bearing: optional(r.Bearing, 360),
	}}
}

// optional reads a missing or impossible value as unknown: iOS sends -1, and the place is still good.
func optional(v, most float64) float32 {
	if 0 <= v && v <= most {
		return float32(v)
	}
	return wire.Unknown
}

// refused keeps no place: it may be where a rider is in their own time.
func refused(ts int64, why wire.Reason) wire.Entry {
	return wire.Entry{Fix: wire.Fix{TS: ts}, Verdict: wire.Refused, Reason: why}
}
