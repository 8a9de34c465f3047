package livemap

import (
	"encoding/binary"
	"math"
)

// The layout of a batch is in docs/pages.md, and web/src/map reads it.
const (
	formatVersion = 1

	ofChanges, ofSnapshot    = 0, 1
	opLeave, opMove, opEnter = 0, 1, 2

	batchSize = 256 << 10 // bytes, after which another begins: a crowded cell must not overflow a connection
)

// A cell is what its viewers know of one tile, once they have read all that was queued for them.
type cell struct {
	marks   map[*rider]mark
	unused  []uint32 // slots
	changed []change // since they were last told
}

type change struct {
	rider *rider
	left  bool
}

// A mark is a rider in a cell. Its slot stands for their id, and a move is sent as a difference from its place.
type mark struct {
	slot     uint32
	lat, lon int32 // millionths of a degree
}

func (m mark) at(r *rider) mark {
	return mark{m.slot, int32(math.Round(r.position.Lat * 1e6)), int32(math.Round(r.position.Lon * 1e6))}
}

func (c *cell) enter(r *rider) mark {
	m := mark{slot: uint32(len(c.marks))}
	if last := len(c.unused) - 1; last >= 0 {
		m.slot, c.unused = c.unused[last], c.unused[:last]
	}
	c.marks[r] = m.at(r)
	return c.marks[r]
}

// snapshot is never empty.
func (c *cell) snapshot(now int64) [][]byte {
	b := batches{now: now}
	b.begin(ofSnapshot)
	for r, m := range c.marks {
		b.add(opEnter, r, mark{}, m)
	}
	return b.all
}

func (c *cell) changes(now int64) [][]byte {
	b := batches{now: now}
	for _, change := range c.changed {
		r := change.rider
		switch m, known := c.marks[r]; {
		case change.left:
			delete(c.marks, r)
			c.unused = append(c.unused, m.slot)
			b.add(opLeave, r, m, m)
		case known:
			c.marks[r] = m.at(r)
			b.add(opMove, r, m, m.at(r))
		default:
			b.add(opEnter, r, mark{}, c.enter(r))
		}
	}
	c.changed = c.changed[:0]
	return b.all
}

type batches struct {
	all [][]byte
	now int64
}

func (b *batches) begin(kind byte) {
	b.all = append(b.all, binary.AppendUvarint([]byte{formatVersion, kind}, uint64(b.now)))
}

func (b *batches) add(op uint64, r *rider, from, to mark) {
	if len(b.all) == 0 || len(b.all[len(b.all)-1]) >= batchSize {
		b.begin(ofChanges)
	}
	batch := binary.AppendUvarint(b.all[len(b.all)-1], uint64(to.slot)<<2|op)
	if op == opEnter {
		batch = append(binary.AppendUvarint(batch, uint64(len(r.id))), r.id...)
	}
	if op != opLeave {
		state := uint64(max(0, b.now-r.position.TS)/100) << 1
		if r.busy {
			state |= 1
		}
		batch = binary.AppendVarint(binary.AppendVarint(batch, int64(to.lat-from.lat)), int64(to.lon-from.lon))
		batch = binary.AppendUvarint(batch, state)
	}
	b.all[len(b.all)-1] = batch
}
