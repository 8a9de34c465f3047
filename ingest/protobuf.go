package ingest

import (
	"math"
	"sync"

	"google.golang.org/protobuf/proto"

	"tiffin/internal/wire"
	"tiffin/mobile-sdk-go/tiffinpb"
)

// isProtobuf knows tiffinpb.Fixes by the tag of its version, with which no JSON starts.
func isProtobuf(payload []byte) bool { return len(payload) > 0 && payload[0] == 0x08 }

var columns = sync.Pool{New: func() any { return new(tiffinpb.Fixes) }}

// decodeProtobuf is decode for tiffinpb.Fixes.
func (m *Message) decodeProtobuf(payload []byte, now int64) wire.Reason {
	if tooManyNumbers(payload) {
		return wire.TooMany
	}
	f := columns.Get().(*tiffinpb.Fixes)
	if len(payload) <= keptUpTo {
		defer columns.Put(f)
	}
	// Merging into emptied columns reuses their memory.
	f.Ts, f.Lat, f.Lon, f.Acc, f.Speed, f.Bearing = f.Ts[:0], f.Lat[:0], f.Lon[:0], f.Acc[:0], f.Speed[:0], f.Bearing[:0]
	err := proto.UnmarshalOptions{Merge: true, DiscardUnknown: true}.Unmarshal(payload, f)
	n := len(f.Ts)
	fits := func(column []uint32) bool { return len(column) == n || len(column) == 0 }
	switch {
	case err != nil || f.Version != tiffinpb.Version:
		return wire.NotJSON
	case n > maxFixes:
		return wire.TooMany
	case len(f.Lat) != n || len(f.Lon) != n || !fits(f.Acc) || !fits(f.Speed) || !fits(f.Bearing):
		return wire.NotJSON
	}
	var ts, lat, lon int64
	for i := range n {
		ts, lat, lon = ts+f.Ts[i], lat+f.Lat[i], lon+f.Lon[i]
		r := reading{
			TS: float64(ts), Lat: float64(lat) / tiffinpb.PerDegree, Lon: float64(lon) / tiffinpb.PerDegree,
			Acc:     measured(f.Acc, i) / tiffinpb.PerMetre,
			Speed:   measured(f.Speed, i) / tiffinpb.PerMetrePerSecond,
			Bearing: measured(f.Bearing, i) / tiffinpb.PerBearingDegree,
		}
		m.Entries = append(m.Entries, r.entry(now))
	}
	return 0
}

// tooManyNumbers counts the bytes that end a varint, so that a message far past the limit costs no memory.
func tooManyNumbers(payload []byte) bool {
	const most = 2 * (6*maxFixes + 1) // a writer that does not pack its columns gives each number a tag
	if len(payload) <= most {
		return false
	}
	numbers := 0
	for _, b := range payload {
		numbers += int(^b >> 7)
	}
	return numbers > most
}

func measured(column []uint32, i int) float64 {
	if len(column) == 0 || column[i] == tiffinpb.Unknown {
		return math.NaN()
	}
	return float64(column[i] - 1)
}
