package live

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geo"

	"tiffin/internal/wire"
)

// A cell is a square of the map, about a kilometre from north to south.
type cell struct{ row, column int32 }

const (
	cellsPerDegree = 100
	columns        = 360 * cellsPerDegree
)

var nowhere = cell{-1, -1}

func cellAt(p wire.Place) cell {
	return cell{int32((p.Lat + 90) * cellsPerDegree), int32((p.Lon+180)*cellsPerDegree) % columns}
}

// A grid lists the riders who are on shift, by the cell that their position is in.
type grid struct {
	mu    sync.RWMutex
	cells map[cell]map[*rider]struct{}
}

func (g *grid) move(r *rider, from, to cell) {
	if from == to {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if delete(g.cells[from], r); len(g.cells[from]) == 0 {
		delete(g.cells, from)
	}
	if to == nowhere {
		return
	}
	if g.cells == nil {
		g.cells = map[cell]map[*rider]struct{}{}
	}
	if g.cells[to] == nil {
		g.cells[to] = map[*rider]struct{}{}
	}
	g.cells[to][r] = struct{}{}
}

// around returns everyone within radius metres of p, and some who are further.
func (g *grid) around(p wire.Place, radius float64) (riders []*rider) {
	box := geo.NewBoundAroundPoint(orb.Point{p.Lon, p.Lat}, radius*1.01) // orb's metres are a little short
	first, last := cellAt(wire.Place{Lat: box.Bottom(), Lon: box.Left()}), cellAt(wire.Place{Lat: box.Top(), Lon: box.Right()})
	width := (last.column-first.column+columns)%columns + 1 // the box may straddle the date line
	g.mu.RLock()
	defer g.mu.RUnlock()
	add := func(c cell) {
		for r := range g.cells[c] {
			riders = append(riders, r)
		}
	}
	if wholeWorld := box.Right()-box.Left() > 180; wholeWorld || int(width)*int(last.row-first.row+1) > len(g.cells) {
		for c := range g.cells {
			if first.row <= c.row && c.row <= last.row {
				add(c)
			}
		}
		return riders
	}
	for row := first.row; row <= last.row; row++ {
		for i := range width {
			add(cell{row, (first.column + i) % columns})
		}
	}
	return riders
}

// Nearest implements Index. It widens its search until it has enough, so a large radius costs nothing in a busy city.
func (m *Memory) Nearest(_ context.Context, q Query) ([]Nearby, error) {
	for radius := min(q.Radius, 250); ; radius = min(q.Radius, radius*2) {
		found := []Nearby{}
		for _, r := range m.grid.around(q.Place, radius) {
			r.mu.Lock()
			position, wanted := r.position, r.free || r.onShift && !q.OnlyFree
			r.mu.Unlock()
			if !wanted || !position.Fresh(q.Now) || math.Abs(position.Lat-q.Lat)*wire.MetresPerDegree > radius {
				continue
			}
			if distance := q.MetresTo(position.Place); distance <= radius {
				found = append(found, Nearby{r.id, distance, position})
			}
		}
		if len(found) >= q.Limit || radius == q.Radius {
			slices.SortFunc(found, func(a, b Nearby) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID)) })
			return found[:min(len(found), q.Limit)], nil
		}
	}
}
