package basemap

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/paulmach/orb/maptile"
	"golang.org/x/time/rate"
)

// Anyone may ask for tiles, so what they cost is bounded, and riders' fixes keep the rest of the machine.
const (
	cacheBytes = 64 << 20
	entryBytes = 200              // what the cache spends on a tile besides its content
	coreShare  = 0.25             // of one core, spent on drawing
	burst      = 20 * time.Second // of drawing, before that share applies
)

var errBusy = errors.New("too many tiles are waiting to be drawn")

// A press draws one tile at a time, and keeps those that were asked for last.
type press struct {
	draw   func(maptile.Tile) ([]byte, error)
	queue  queue
	budget *rate.Limiter // in microseconds of drawing
	restTo time.Time     // guarded by the queue's turn

	mu    sync.Mutex
	cache *simplelru.LRU[maptile.Tile, []byte]
	room  int
}

func newPress(draw func(maptile.Tile) ([]byte, error)) *press {
	p := &press{draw: draw, budget: rate.NewLimiter(coreShare*1e6, int(burst.Microseconds())), room: cacheBytes}
	p.queue.turn, p.queue.lanes = make(chan struct{}, 1), map[string]*lane{}
	p.cache, _ = simplelru.NewLRU(math.MaxInt, func(_ maptile.Tile, content []byte) { p.room += cap(content) + entryBytes }) // the size is above 0
	return p
}

func (p *press) tile(ctx context.Context, caller string, t maptile.Tile) (content []byte, err error) {
	if content, ok := p.kept(t); ok {
		return content, nil
	}
	err = p.queue.inTurn(ctx, caller, func() (err error) {
		content, err = p.print(ctx, t)
		return err
	})
	return content, err
}

func (p *press) print(ctx context.Context, t maptile.Tile) ([]byte, error) {
	if content, ok := p.kept(t); ok { // it was drawn for someone ahead in the queue
		return content, nil
	}
	select {
	case <-time.After(time.Until(p.restTo)):
	case <-ctx.Done():
		return nil, errBusy
	}
	start := time.Now()
	content, err := p.draw(t)
	now := time.Now()
	p.restTo = now.Add(p.budget.ReserveN(now, int(min(now.Sub(start), burst).Microseconds())).DelayFrom(now))
	if err == nil {
		p.keep(t, content)
	}
	return content, err
}

func (p *press) kept(t maptile.Tile) ([]byte, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cache.Get(t)
}

func (p *press) keep(t maptile.Tile, content []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cache.Add(t, content)
	for p.room -= cap(content) + entryBytes; p.room < 0; {
		p.cache.RemoveOldest()
	}
}
