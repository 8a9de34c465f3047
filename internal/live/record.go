package live

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"tiffin/internal/wire"
)

// A record is what Redis holds of one rider, and what it publishes when that changes. record.lua has the same layouts.
type record struct {
	spot
	left    cell  // a cell whose sets may still hold the rider
	stamp   int64 // rises with each change, and is close to the position's ts in microseconds
	version int64
	checked int64 // the epoch in which the status was last read from the Roster
	duty    duty
	orders  string // separated by spaces
	epoch   int64  // the bucket's, when the record was read; not stored
}

// A spot is a position and its cell. If that is noCell there is no position, and fixes up to fix.TS are forgotten.
type spot struct {
	fix  wire.Fix
	cell cell
}

// rank orders a rider's spots in time. Forgetting a fix comes after it.
func (s spot) rank() int64 {
	if s.cell == noCell {
		return 2*s.fix.TS + 1
	}
	return 2 * s.fix.TS
}

// sure reports whether the status can be believed: Redis has lost nothing since it was checked.
func (r *record) sure() bool { return r.checked == r.epoch }

func (r *record) lists(order string) bool {
	for listed := range strings.FieldsSeq(r.orders) {
		if listed == order {
			return true
		}
	}
	return false
}

const recordHead = 81 // bytes before the orders

var (
	le         = binary.LittleEndian
	errGarbled = errors.New("redis holds something that is not a rider's record")
)

// parse reads the record at the start of s.
func (r *record) parse(s string) (rest string, err error) {
	if len(s) < recordHead {
		return "", errGarbled
	}
	b, rest := []byte(s[:recordHead]), s[recordHead:]
	size := int64(le.Uint32(b[77:]))
	if size > int64(len(rest)) {
		return "", errGarbled
	}
	integer := func(at int) int64 { return int64(le.Uint64(b[at:])) }
	double := func(at int) float64 { return math.Float64frombits(le.Uint64(b[at:])) }
	single := func(at int) float32 { return math.Float32frombits(le.Uint32(b[at:])) }
	r.fix = wire.Fix{TS: integer(0), Lat: double(8), Lon: double(16), Acc: single(24), Speed: single(28), Bearing: single(32)}
	r.cell, r.left = cell(le.Uint32(b[36:])), cell(le.Uint32(b[40:])) // when they left it, at 44, is for the script alone
	r.stamp, r.version, r.checked = integer(52), integer(60), integer(68)
	r.duty, r.orders = duty(b[76]), rest[:size]
	return rest[size:], nil
}

// An entry asks record.lua to do something for one rider.
type entry interface {
	id() string
	appendTo(b []byte) []byte
}

// A move is the entry of the operations "move" and "forget".
type move struct {
	rider string
	spot
}

func (m move) id() string              { return m.rider }
func (m move) subject() (string, cell) { return m.rider, noCell }

func (m move) appendTo(b []byte) []byte {
	b = le.AppendUint64(b, uint64(m.fix.TS))
	b = le.AppendUint64(b, math.Float64bits(m.fix.Lat))
	b = le.AppendUint64(b, math.Float64bits(m.fix.Lon))
	b = le.AppendUint32(b, math.Float32bits(m.fix.Acc))
	b = le.AppendUint32(b, math.Float32bits(m.fix.Speed))
	b = le.AppendUint32(b, math.Float32bits(m.fix.Bearing))
	return le.AppendUint32(b, uint32(m.cell))
}

// A status is the entry of the operation "status".
type status struct {
	wire.Rider
	readIn int64 // an epoch that had begun when this was read from the Roster, or 0
}

func (s status) id() string { return s.ID }

func (s status) appendTo(b []byte) []byte {
	orders := strings.Join(s.Orders, " ")
	b = le.AppendUint64(le.AppendUint64(b, uint64(s.Version)), uint64(s.readIn))
	return append(le.AppendUint32(append(b, byte(dutyOf(s.Rider))), uint32(len(orders))), orders...)
}

// A lookup is the entry of the operation "read".
type lookup struct {
	rider   string
	version int64 // one that the rider's status is known to have reached, or 0
}

func (l lookup) id() string               { return l.rider }
func (l lookup) subject() (string, cell)  { return l.rider, noCell }
func (l lookup) rank() int64              { return l.version }
func (l lookup) appendTo(b []byte) []byte { return b }
