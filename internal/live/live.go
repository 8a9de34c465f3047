// Package live is the live index: where each rider is now, who is on shift or free, and who is watching whom.
package live

import (
	"context"

	"tiffin/internal/wire"
)

// An Index is the live index, embedded or shared by a cluster. Package livetest says how each must behave.
type Index interface {
	// Move makes fix the rider's position, and tells their watchers, if it is newer. It never blocks.
	Move(rider string, fix wire.Fix)
	// SetStatus puts the rider in or out of the on-shift and free sets, unless it has seen a later version of them.
	SetStatus(rider wire.Rider)
	// Position is the rider's newest fix, or nil.
	Position(ctx context.Context, rider string) (*wire.Fix, error)
	// Nearest finds fresh riders, nearest first.
	Nearest(ctx context.Context, q Query) ([]Nearby, error)
	// Watch tells w the rider's position, if there is one, and then each move. It never blocks.
	Watch(rider string, w Watcher)
	// Unwatch ends a Watch. A move that is already on its way may still arrive.
	Unwatch(rider string, w Watcher)
}

// A Watcher is told of moves, from any goroutine and not always in order. It must not block, nor keep message, which
// is the fix as wire.Fix.AppendPosition writes it.
type Watcher interface {
	Moved(fix wire.Fix, message []byte)
}

// A Query asks for the Limit riders nearest to a place.
type Query struct {
	wire.Place
	Radius   float64 // metres
	Limit    int
	OnlyFree bool // else anyone on shift
	Now      int64
}

// Nearby is a rider that a search found.
type Nearby struct {
	ID       string   `json:"id"`
	Distance float64  `json:"distance_m"`
	Position wire.Fix `json:"position"`
}
