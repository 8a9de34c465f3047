package livemap

import (
	"context"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"

	"tiffin/internal/wire"
)

// Riders in a watched cell are read each time. The others take turns, which is how one who rides into it is noticed.
const (
	turns   = 5
	minTurn = 2000 // riders
)

// A fleet is this node's copy of the riders, and the cells in which some viewer is shown them.
type fleet struct {
	riders []*rider
	byID   map[string]*rider
	next   int // in riders: whose turn it is

	cells map[maptile.Tile]*cell
	zooms []maptile.Zoom // that some cell has
}

type rider struct {
	id           string
	version      int64
	active, busy bool
	position     wire.Fix     // TS is 0 unless they are shown
	tile         maptile.Tile // of the position, at the highest zoom
	changed      bool         // in status, since their cells were told
}

func (r *rider) in(zoom maptile.Zoom) maptile.Tile {
	shift := wire.MaxCellZoom - zoom
	return maptile.Tile{X: r.tile.X >> shift, Y: r.tile.Y >> shift, Z: zoom}
}

// cellOf is nil if the rider is not shown, or nobody watches them at this zoom.
func (f *fleet) cellOf(r *rider, zoom maptile.Zoom) *cell {
	if r.position.TS == 0 {
		return nil
	}
	return f.cells[r.in(zoom)]
}

func (f *fleet) setStatus(status wire.Rider) {
	r := f.byID[status.ID]
	if r == nil {
		r = &rider{id: status.ID}
		f.riders, f.byID[r.id] = append(f.riders, r), r
	}
	if status.Version <= r.version {
		return
	}
	r.version, r.busy, r.changed = status.Version, len(status.Orders) > 0 || status.Keeps > 0, true
	if r.active = r.busy || status.OnShift(); !r.active {
		f.move(r, wire.Fix{})
	}
}

// dropInactive keeps a map that is never closed from gathering every rider that there has been.
func (f *fleet) dropInactive() {
	f.riders = slices.DeleteFunc(f.riders, func(r *rider) bool {
		if !r.active {
			delete(f.byID, r.id)
		}
		return !r.active
	})
	f.next %= max(len(f.riders), 1)
}

// locate reads the positions that are due.
func (f *fleet) locate(ctx context.Context, index Index) error {
	var due []*rider
	var ids []string
	count, turn := len(f.riders), max(minTurn, len(f.riders)/turns+1)
	for i, r := range f.riders {
		if r.active && (r.changed || r.position.TS == 0 || (i-f.next+count)%count < turn || f.watched(r)) {
			due, ids = append(due, r), append(ids, r.id)
		}
	}
	f.next = (f.next + turn) % max(count, 1)
	positions, err := index.Positions(ctx, ids)
	for i, position := range positions {
		if r := due[i]; r.changed || position.TS != r.position.TS {
			f.move(r, position)
		}
	}
	return err
}

func (f *fleet) watched(r *rider) bool {
	return slices.ContainsFunc(f.zooms, func(zoom maptile.Zoom) bool { return f.cellOf(r, zoom) != nil })
}

func (f *fleet) move(r *rider, to wire.Fix) {
	before := *r
	r.position, r.changed = to, false
	r.tile = maptile.At(orb.Point{to.Lon, to.Lat}, wire.MaxCellZoom)
	r.tile.X = min(r.tile.X, 1<<wire.MaxCellZoom-1) // longitude 180 is the last column's
	for _, zoom := range f.zooms {
		left, entered := f.cellOf(&before, zoom), f.cellOf(r, zoom)
		if left != nil && left != entered {
			left.changed = append(left.changed, change{r, true})
		}
		if entered != nil {
			entered.changed = append(entered.changed, change{r, false})
		}
	}
}

// open makes the cells that viewers want and that don't exist, in one pass over the riders.
func (f *fleet) open(viewers []*viewer) {
	opened := fleet{cells: map[maptile.Tile]*cell{}}
	for _, v := range viewers {
		if f.cells[v.tile] == nil {
			c := &cell{marks: map[*rider]mark{}}
			f.add(v.tile, c)
			opened.add(v.tile, c)
		}
	}
	for _, zoom := range opened.zooms {
		for _, r := range f.riders {
			if c := opened.cellOf(r, zoom); c != nil {
				c.enter(r)
			}
		}
	}
}

func (f *fleet) add(tile maptile.Tile, c *cell) {
	if f.cells[tile] = c; !slices.Contains(f.zooms, tile.Z) {
		f.zooms = append(f.zooms, tile.Z)
	}
}

// keepWatched drops the cells that have lost their last viewer.
func (f *fleet) keepWatched(viewers []*viewer) {
	before := f.cells
	f.cells, f.zooms = map[maptile.Tile]*cell{}, nil
	for _, v := range viewers {
		if c := before[v.tile]; c != nil {
			f.add(v.tile, c)
		}
	}
}
