package livemap_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"

	"tiffin/internal/live"
	"tiffin/internal/livemap"
	"tiffin/internal/wire"
)

// A city is the stores that a feed reads, and the truth that its viewers must come to.
type city struct {
	live.Memory
	feed *livemap.Feed

	mu      sync.Mutex
	riders  map[string]wire.Rider
	broken  error
	lookups int
}

func newCity(t *testing.T) *city {
	c := &city{riders: map[string]wire.Rider{}}
	c.feed = livemap.New(c, c)
	go c.feed.Run(t.Context())
	return c
}

func (c *city) Active(context.Context) (active []wire.Rider, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.riders {
		if r.OnShift() || len(r.Orders) > 0 {
			active = append(active, r)
		}
	}
	return active, nil
}

func (c *city) Riders(_ context.Context, ids []string) (riders []wire.Rider, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range ids {
		riders = append(riders, c.riders[id])
	}
	return riders, nil
}

func (c *city) Positions(ctx context.Context, ids []string) ([]wire.Fix, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lookups += len(ids); c.broken != nil {
		return nil, c.broken
	}
	return c.Memory.Positions(ctx, ids)
}

func (c *city) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *city) set(id string, onShift, busy bool) (r wire.Rider) {
	c.locked(func() {
		r = wire.Rider{ID: id, Version: c.riders[id].Version + 1}
		if onShift {
			r.Shifts = []wire.Shift{{Start: 1}}
		}
		if busy {
			r.Orders = []string{"o"}
		}
		c.riders[id] = r
	})
	c.feed.Changed(wire.Change{Riders: []wire.Rider{r}})
	return r
}

func (c *city) put(id string, lat, lon float64) {
	c.Move(id, wire.Fix{TS: time.Now().UnixMilli(), Lat: lat, Lon: lon})
}

func (c *city) truth(tile maptile.Tile) map[string]dot {
	dots := map[string]dot{}
	active, _ := c.Active(context.Background())
	for _, r := range active {
		if p, _ := c.Position(context.Background(), r.ID); p != nil && maptile.At(orb.Point{min(p.Lon, 179.9999999), p.Lat}, tile.Z) == tile {
			dots[r.ID] = dot{int64(math.Round(p.Lat * 1e6)), int64(math.Round(p.Lon * 1e6)), p.TS, len(r.Orders) > 0}
		}
	}
	return dots
}

type dot struct {
	lat, lon, ts int64
	busy         bool
}

// A screen reads batches as docs/pages.md describes them.
type screen struct {
	tile maptile.Tile
	stop func()

	mu                           sync.Mutex
	ids                          map[uint64]string
	dots                         map[string]dot
	slow                         bool
	snapshots, moves, bytes, top int
}

func (c *city) open(lat, lon float64, zoom maptile.Zoom) *screen {
	s := &screen{tile: maptile.At(orb.Point{lon, lat}, zoom)}
	s.stop = c.feed.Subscribe(fmt.Sprintf("%d/%d/%d", zoom, s.tile.X, s.tile.Y), s)
	return s
}

func (s *screen) Behind() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slow
}

func (s *screen) setSlow(slow bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slow = slow
}

func (s *screen) Send(batch []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes, s.top = s.bytes+len(batch), max(s.top, len(batch))
	if batch[1] == 1 {
		s.ids, s.dots = map[uint64]string{}, map[string]dot{}
		s.snapshots++
	}
	r := bytes.NewBuffer(batch[2:])
	unsigned := func() uint64 { v, _ := binary.ReadUvarint(r); return v }
	signed := func() int64 { v, _ := binary.ReadVarint(r); return v }
	for now := int64(unsigned()); r.Len() > 0; {
		head := unsigned()
		switch slot := head >> 2; head & 3 {
		case 0:
			delete(s.dots, s.ids[slot])
			continue
		case 2:
			s.ids[slot] = string(r.Next(int(unsigned())))
		}
		d := s.dots[s.ids[head>>2]]
		d.lat, d.lon = d.lat+signed(), d.lon+signed()
		state := unsigned()
		d.ts, d.busy = now-int64(state>>1)*100, state&1 == 1
		s.dots[s.ids[head>>2]] = d
		s.moves++
	}
}

func (s *screen) agrees(t *testing.T, c *city) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	near := func(a, b dot) bool { late := a.ts - b.ts; a.ts = b.ts; return a == b && 0 <= late && late < 100 }
	if want := c.truth(s.tile); s.snapshots == 0 || !maps.EqualFunc(s.dots, want, near) {
		t.Fatalf("cell %v shows %d riders, not %d:\n%.500s\n%.500s", s.tile, len(s.dots), len(want), fmt.Sprint(s.dots), fmt.Sprint(want))
	}
}

func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestEveryScreenComesToShowExactlyWhoIsInItsCell(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			c, random := newCity(t), rand.New(rand.NewPCG(seed, 0))
			place := func() (lat, lon float64) { return random.Float64()*0.04 - 0.02, min(180, 179.97+random.Float64()*0.04) }
			var screens []*screen
			var heard []wire.Rider
			for range 400 {
				id := fmt.Sprint("r", random.IntN(20))
				switch lat, lon := place(); random.IntN(12) {
				case 0:
					screens = append(screens, c.open(lat, lon-0.0001, maptile.Zoom(16-random.IntN(5)*random.IntN(5))))
				case 1, 2:
					heard = append(heard, c.set(id, random.IntN(4) > 0, random.IntN(3) == 0))
				case 3:
					_ = c.Forget(t.Context(), id, 0)
				case 4:
					wait(time.Duration(random.IntN(8000)) * time.Millisecond)
				case 5:
					if len(screens) > 0 {
						screens[0].stop()
						screens = screens[1:]
					}
				case 6:
					if len(screens) > 0 {
						screens[random.IntN(len(screens))].setSlow(random.IntN(2) == 0)
					}
				case 7:
					if len(heard) > 0 { // changes may come twice, and in any order
						c.feed.Changed(wire.Change{Riders: []wire.Rider{heard[random.IntN(len(heard))]}})
					}
				default:
					c.put(id, lat, lon)
				}
			}
			screens = append(screens, c.open(0, 0, 0))
			for _, s := range screens {
				s.setSlow(false)
			}
			wait(2 * time.Second)
			for _, s := range screens {
				s.agrees(t, c)
			}
		})
	}
}

// crowd spreads riders with long ids over a square of a tenth of a degree.
func (c *city) crowd(riders int) (ride func(share int)) {
	random := rand.New(rand.NewPCG(1, 1))
	places := make([]wire.Place, riders)
	id := func(n int) string { return fmt.Sprintf("%036d", n) }
	for n := range places {
		places[n] = wire.Place{Lat: 17.7 + random.Float64()/10, Lon: 83.2 + random.Float64()/10}
		c.set(id(n), true, n%3 == 0)
		c.put(id(n), places[n].Lat, places[n].Lon)
	}
	return func(quarter int) {
		for n := quarter % 4; n < riders; n += 4 {
			places[n].Lat += random.NormFloat64() * 3e-4
			places[n].Lon += random.NormFloat64() * 3e-4
			c.put(id(n), places[n].Lat, places[n].Lon)
		}
	}
}

func TestACrowdCostsLittleAMoveAndComesInPieces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCity(t)
		ride, s := c.crowd(10_000), c.open(17.75, 83.25, 5)
		wait(time.Second)
		s.agrees(t, c)
		if s.top > 300<<10 || s.bytes < 400<<10 {
			t.Errorf("the snapshot is %d bytes, with %d in one batch", s.bytes, s.top)
		}
		s.bytes, s.moves = 0, 0
		for second := range 8 {
			ride(second)
			wait(time.Second)
		}
		if s.agrees(t, c); s.moves != 20_000 || s.bytes > 10*s.moves {
			t.Errorf("%d moves took %d bytes", s.moves, s.bytes)
		}
	})
}

func TestRidersOutOfViewAreReadOnlyInTurnAndNobodyWithoutAViewer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCity(t)
		c.crowd(20_000)
		lookups := func(over time.Duration) (n int) {
			c.locked(func() { c.lookups = 0 })
			wait(over)
			c.locked(func() { n = c.lookups })
			return n
		}
		s := c.open(28.6, 77.2, 12)
		wait(time.Second / 2)
		c.put(fmt.Sprintf("%036d", 19_999), 28.6, 77.2)
		if n := lookups(5 * time.Second); n > 21_000 {
			t.Errorf("%d positions were read in 5 s", n)
		}
		s.agrees(t, c)
		s.stop()
		if wait(3 * time.Minute); lookups(time.Minute) > 0 {
			t.Error("positions are read with no map open")
		}
	})
}

func TestASlowViewerSkipsToASnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCity(t)
		ride, s := c.crowd(4), c.open(17.75, 83.25, 5)
		wait(time.Second)
		s.setSlow(true)
		for second := range 100 {
			ride(second)
			wait(time.Second)
		}
		s.setSlow(false)
		wait(time.Second)
		if s.agrees(t, c); s.snapshots != 2 || s.moves != 8 {
			t.Errorf("%d snapshots and %d moves", s.snapshots, s.moves)
		}
	})
}

func TestAStoreThatIsAwayIsNotShownAsAnEmptyCity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCity(t)
		c.crowd(4)
		c.locked(func() { c.broken = errors.New("away") })
		s := c.open(17.75, 83.25, 5)
		if wait(time.Minute); s.snapshots > 0 {
			t.Fatal("it was")
		}
		c.locked(func() { c.broken = nil })
		wait(time.Second)
		s.agrees(t, c)
	})
}

func TestOldNewsDoesNotBringBackARiderWhoHasGoneHome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCity(t)
		old := c.set("r", true, false)
		c.put("r", 1, 1)
		c.set("r", false, false)
		s := c.open(0, 0, 0)
		wait(time.Second)
		c.feed.Changed(wire.Change{Riders: []wire.Rider{old}})
		wait(time.Second)
		s.agrees(t, c)
	})
}
