package ingest

import (
	"math"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"tiffin/internal/wire"
	"tiffin/mobile-sdk-go/tiffinpb"
)

// isProtobuf knows tiffinpb.Fixes by the tag of its version, with which no JSON starts.
func isProtobuf(payload []byte) bool { return len(payload) > 0 && payload[0] == 0x08 }

// The field numbers of tiffinpb.Fixes.
const (
	versionField = iota + 1
	tsField
	latField
	lonField
	accField
	speedField
	bearingField
)

// columns are the numbers in each field. The generated code would allocate each column anew, and knows no limit.
type columns [bearingField + 1][]uint64

var spareColumns = sync.Pool{New: func() any { return new(columns) }}

// decodeProtobuf is Native for tiffinpb.Fixes.
func (m *Message) decodeProtobuf(payload []byte, now int64) wire.Reason {
	c := spareColumns.Get().(*columns)
	if len(payload) <= keptUpTo {
		defer spareColumns.Put(c)
	}
	if fault := c.read(payload); fault != 0 {
		return fault
	}
	n, versions := len(c[tsField]), c[versionField]
	if uint32(versions[len(versions)-1]) != tiffinpb.Version {
		return wire.NotJSON
	}
	for field := latField; field <= bearingField; field++ {
		if leftOut := field >= accField && len(c[field]) == 0; !leftOut && len(c[field]) != n {
			return wire.NotJSON
		}
	}
	var ts, lat, lon int64
	for i := range n {
		ts += protowire.DecodeZigZag(c[tsField][i])
		lat += protowire.DecodeZigZag(c[latField][i])
		lon += protowire.DecodeZigZag(c[lonField][i])
		r := reading{
			TS: float64(ts), Lat: float64(lat) / tiffinpb.PerDegree, Lon: float64(lon) / tiffinpb.PerDegree,
			Acc:     measured(c[accField], i) / tiffinpb.PerMetre,
			Speed:   measured(c[speedField], i) / tiffinpb.PerMetrePerSecond,
			Bearing: measured(c[bearingField], i) / tiffinpb.PerBearingDegree,
		}
		m.Entries = append(m.Entries, r.entry(now))
	}
	return 0
}

// read takes columns that are packed or not, and skips the fields that it does not know.
func (c *columns) read(payload []byte) wire.Reason {
	for field := range c {
		c[field] = c[field][:0]
	}
	for len(payload) > 0 {
		field, kind, tagSize := protowire.ConsumeTag(payload)
		if tagSize < 0 || !field.IsValid() {
			return wire.NotJSON
		}
		size := protowire.ConsumeFieldValue(field, kind, payload[tagSize:])
		if size < 0 {
			return wire.NotJSON
		}
		numbers := payload[tagSize:][:size]
		payload = payload[tagSize+size:]
		switch {
		case field > bearingField:
			continue
		case kind == protowire.BytesType && field != versionField:
			numbers, _ = protowire.ConsumeBytes(numbers)
		case kind != protowire.VarintType:
			continue
		}
		for len(numbers) > 0 {
			number, size := protowire.ConsumeVarint(numbers)
			if size < 0 {
				return wire.NotJSON
			} else if len(c[field]) == maxFixes {
				return wire.TooMany
			}
			c[field], numbers = append(c[field], number), numbers[size:]
		}
	}
	return 0
}

func measured(column []uint64, i int) float64 {
	if len(column) == 0 || uint32(column[i]) == tiffinpb.Unknown {
		return math.NaN()
	}
	return float64(uint32(column[i]) - 1)
}
