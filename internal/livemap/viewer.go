package livemap

import (
	"sync/atomic"

	"github.com/paulmach/orb/maptile"

	"tiffin/internal/wire"
)

// mostMissed is how many seconds' changes may wait for a slow viewer, before they give way to a new snapshot.
const mostMissed = 30

// A viewer is one subscription to one cell.
type viewer struct {
	to   wire.Subscriber
	tile maptile.Tile
	gone atomic.Bool

	started bool     // a snapshot has been queued
	queue   [][]byte // shared with other viewers
	missed  int      // times that changes were queued since it was last empty
}

// tell queues each cell's changes for its viewers.
func (f *fleet) tell(viewers []*viewer, now int64) {
	changes := make(map[maptile.Tile][][]byte, len(f.cells))
	for tile, c := range f.cells {
		changes[tile] = c.changes(now)
	}
	for _, v := range viewers {
		if len(v.queue) == 0 {
			v.missed = 0
		}
		if v.missed++; v.missed > mostMissed {
			v.started, v.queue = false, nil
		} else if v.started {
			v.queue = append(v.queue, changes[v.tile]...)
		}
	}
}

// serve sends viewers as much as they can take.
func (f *fleet) serve(viewers []*viewer, now int64) {
	f.open(viewers)
	for _, v := range viewers {
		if !v.started && !v.to.Behind() {
			v.started, v.queue, v.missed = true, f.cells[v.tile].snapshot(now), 0
		}
		for len(v.queue) > 0 && !v.gone.Load() && !v.to.Behind() {
			v.to.Send(v.queue[0])
			v.queue[0], v.queue = nil, v.queue[1:]
		}
	}
}
