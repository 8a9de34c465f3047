package journal

import (
	"encoding/binary"
	"errors"
	"math"

	"tiffin/internal/wire"
)

// A batch is a series of runs, each of one rider's entries. The schema's version covers this layout too.
//
//	run:   rider's length u16, number of entries u16, rider, entries
//	entry: ts i64, lat f64, lon f64, acc f32, speed f32, bearing f32, verdict u8, reason u8
//
// Numbers are little-endian.
const (
	entrySize = 38
	maxRun    = 1024
)

var (
	le         = binary.LittleEndian
	errDamaged = errors.New("the journal holds a damaged batch")
)

// appendRun takes at most maxRun entries.
func appendRun(b []byte, rider string, entries []wire.Entry) []byte {
	b = le.AppendUint16(le.AppendUint16(b, uint16(len(rider))), uint16(len(entries)))
	b = append(b, rider...)
	for i := range entries {
		b = appendEntry(b, &entries[i])
	}
	return b
}

func appendEntry(b []byte, e *wire.Entry) []byte {
	b = le.AppendUint64(b, uint64(e.Fix.TS))
	b = le.AppendUint64(b, math.Float64bits(e.Fix.Lat))
	b = le.AppendUint64(b, math.Float64bits(e.Fix.Lon))
	b = le.AppendUint32(b, math.Float32bits(e.Fix.Acc))
	b = le.AppendUint32(b, math.Float32bits(e.Fix.Speed))
	b = le.AppendUint32(b, math.Float32bits(e.Fix.Bearing))
	return append(b, byte(e.Verdict), byte(e.Reason))
}

func decodeEntry(b *[entrySize]byte) wire.Entry {
	return wire.Entry{
		Fix: wire.Fix{
			TS:      int64(le.Uint64(b[0:])),
			Place:   wire.Place{Lat: math.Float64frombits(le.Uint64(b[8:])), Lon: math.Float64frombits(le.Uint64(b[16:]))},
			Acc:     math.Float32frombits(le.Uint32(b[24:])),
			Speed:   math.Float32frombits(le.Uint32(b[28:])),
			Bearing: math.Float32frombits(le.Uint32(b[32:])),
		},
		Verdict: wire.Verdict(b[36]), Reason: wire.Reason(b[37]),
	}
}

// A run is one rider's encoded entries.
type run []byte

func (r run) entries(yield func(wire.Entry) bool) {
	for len(r) >= entrySize && yield(decodeEntry((*[entrySize]byte)(r))) {
		r = r[entrySize:]
	}
}

func eachRun(batch []byte, visit func(rider []byte, r run)) error {
	for len(batch) > 0 {
		if len(batch) < 4 {
			return errDamaged
		}
		start := 4 + int(le.Uint16(batch))
		end := start + entrySize*int(le.Uint16(batch[2:]))
		if end > len(batch) {
			return errDamaged
		}
		visit(batch[4:start], batch[start:end])
		batch = batch[end:]
	}
	return nil
}
