package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"tiffin/internal/wire"
)

// A gps is a phone's receiver and its network, with the faults that real ones have.
type gps struct {
	offlineFor int // more readings
	backlog    []wire.Fix
}

// read takes a fix of a rider who has come from one spot to another in a second, and returns the messages to send now.
func (g *gps) read(from, to spot, now time.Time) (messages [][]wire.Fix) {
	north, east := float64(to.north-from.north), float64(from.west-to.west)
	fix := wire.Fix{
		TS: now.UnixMilli(), Place: to.place(2), Acc: float32(4 + rand.N(9)),
		Speed: float32(math.Abs(north) + math.Abs(east)), Bearing: float32(int(math.Atan2(east, north)*180/math.Pi+360) % 360),
	}
	switch rand.N(100) {
	case 0: // a reflection, far off and sure of itself
		fix.Place = spot{to.north + 1500, to.west}.place(200)
	case 1: // only a cell tower
		fix.Place, fix.Acc = to.place(300), 600
	case 2: // an underpass
		g.offlineFor = 3 + rand.N(5)
	}
	if g.offlineFor > 0 {
		g.offlineFor--
		g.backlog = append(g.backlog, fix)
		return nil
	}
	if messages = [][]wire.Fix{{fix}}; g.backlog != nil { // the present goes first, as it is what customers wait for
		messages, g.backlog = append(messages, g.backlog), nil
	}
	return messages
}
