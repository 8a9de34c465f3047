package live

import (
	"math"
	"strconv"

	"tiffin/internal/wire"
)

// A cell is a tenth of a degree each way, and has its own GEO sets. Its row and column are stored with an offset, so
// that 0 is no cell.
type cell uint32

const (
	noCell     cell = 0
	cellOffset      = 1 << 15
)

func cellIn(row, column int) cell { return cell(row+cellOffset)<<16 | cell(column+cellOffset) }

func cellAt(p wire.Place) cell { return cellIn(int(math.Floor(p.Lat*10)), int(math.Floor(p.Lon*10))) }

func (c cell) row() int    { return int(c>>16) - cellOffset }
func (c cell) column() int { return int(c&0xffff) - cellOffset }

// Of a cell's keys the contract names the first two. The third has the stamp of the last write for each rider.
const (
	onShiftSet = iota
	freeSet
)

func (c cell) keys() []string {
	name := "riders:{" + strconv.Itoa(c.row()) + "_" + strconv.Itoa(c.column()) + "}:"
	return []string{onShiftSet: name + "onshift", freeSet: name + "free", name + "seen"}
}

// geohash is the score that GEOADD would give p. Working it out here spares Redis two floats for each fix and set, and
// keeps the map's northern and eastern edges, where GEOADD overflows, within reach of a search.
func geohash(p wire.Place) int64 {
	return spread(p.Lat, wire.MaxLat) | spread(p.Lon, 180)<<1
}

// spread puts the 26 bits of a coordinate in every other bit.
func spread(degrees, limit float64) int64 {
	x := min(max(int64((degrees+limit)/(2*limit)*(1<<26)), 0), 1<<26-1)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & 0x5555555555555555
}
