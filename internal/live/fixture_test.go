package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tiffin/internal/wire"
)

var vizag = wire.Place{Lat: 17.7254, Lon: 83.3051} // in cell 177_833

// later is far enough ahead that no rider is swept, however slowly a test runs.
var later = time.Now().Add(time.Hour).UnixMilli()

func at(p wire.Place, ms int64) wire.Fix {
	return wire.Fix{TS: later + ms, Place: p, Acc: 8, Speed: wire.Unknown, Bearing: 90.5}
}

func working(id string, version int64, orders ...string) wire.Rider {
	return wire.Rider{ID: id, Version: version, Shifts: []wire.Shift{{Start: 1}}, Orders: orders}
}

func resting(id string, version int64) wire.Rider {
	return wire.Rider{ID: id, Version: version, Shifts: []wire.Shift{{Start: 1, End: 2}}}
}

type roster struct {
	mu      sync.Mutex
	riders  map[string]wire.Rider
	away    bool
	refused int
	onRead  func() // runs once, between a read and its answer
}

func (r *roster) Riders(_ context.Context, ids []string) (riders []wire.Rider, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.away {
		r.refused++
		return nil, errors.New("the database is away")
	}
	for _, id := range ids {
		rider := r.riders[id]
		rider.ID = id
		riders = append(riders, rider)
	}
	if then := r.onRead; then != nil {
		r.onRead = nil
		then()
	}
	return riders, nil
}

func (r *roster) change(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *roster) commit(riders ...wire.Rider) {
	r.change(func() {
		for _, rider := range riders {
			if rider.Version > r.riders[rider.ID].Version {
				r.riders[rider.ID] = rider
			}
		}
	})
}

// A pair is two nodes' views of one index.
type pair struct {
	testing.TB
	a, b   Index
	roster *roster
	redis  redis.UniversalClient // an outsider's
}

func inMemory(t testing.TB) *pair {
	m := &Memory{}
	return &pair{TB: t, a: m, b: m, roster: &roster{riders: map[string]wire.Rider{}}}
}

func onRedis(t testing.TB, url string) *pair {
	p := inMemory(t)
	p.redis = connect(t, url)
	p.empty()
	p.a, p.b = p.node(url), p.node(url)
	return p
}

func connect(t testing.TB, url string) redis.UniversalClient {
	t.Helper()
	client, err := DialRedis(url)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func (p *pair) node(url string) *Redis {
	index := NewRedis(connect(p, url), p.roster)
	p.Cleanup(index.Close)
	return index
}

func (p *pair) empty() {
	flush := func(ctx context.Context, c *redis.Client) error { return c.FlushAll(ctx).Err() }
	if cluster, ok := p.redis.(*redis.ClusterClient); ok {
		must(p, cluster.ForEachMaster(p.Context(), flush))
	} else {
		must(p, flush(p.Context(), p.redis.(*redis.Client)))
	}
}

// set changes statuses as an order's transaction does: first in the roster.
func (p *pair) set(on Index, riders ...wire.Rider) {
	p.Helper()
	p.roster.commit(riders...)
	must(p, on.SetStatus(p.Context(), riders...))
}

func (p *pair) move(on Index, rider string, fix wire.Fix) {
	p.Helper()
	on.Move(rider, fix)
	must(p, on.Flush(p.Context()))
}

func (p *pair) position(rider string) wire.Fix {
	p.Helper()
	fix, err := p.b.Position(p.Context(), rider)
	if must(p, err); fix == nil {
		return wire.Fix{}
	}
	return *fix
}

// near lists who is found around vizag.
func (p *pair) near(onlyFree bool) string {
	p.Helper()
	found, err := p.b.Nearest(p.Context(), Query{Place: vizag, Radius: 50_000, Limit: 100, OnlyFree: onlyFree, Now: later})
	must(p, err)
	var ids []string
	for _, n := range found {
		ids = append(ids, n.ID)
	}
	return fmt.Sprint(ids)
}

// members lists one of the contract's sets.
func (p *pair) members(key string) string {
	p.Helper()
	ids, err := p.redis.ZRange(p.Context(), key, 0, -1).Result()
	must(p, err)
	slices.Sort(ids)
	return fmt.Sprint(ids)
}

// A screen is a Watcher that keeps all it is told.
type screen struct {
	mu       sync.Mutex
	messages map[wire.Fix]string
}

func (p *pair) watch(rider, order string) *screen {
	s := &screen{messages: map[wire.Fix]string{}}
	p.b.Watch(rider, order, s)
	return s
}

func (s *screen) Moved(fix wire.Fix, message []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages[fix] = string(message)
}

func (s *screen) shows(fix wire.Fix) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.messages[fix] == string(fix.AppendPosition(nil))
}

func (p *pair) sees(s *screen, fix wire.Fix) {
	p.Helper()
	eventually(p, fmt.Sprint("a watcher sees fix ", fix.TS-later), func() bool { return s.shows(fix) })
}

// missed is sound once a later watcher of the same rider has seen the fix, because watchers are told in turn.
func (p *pair) missed(s *screen, fix wire.Fix) {
	p.Helper()
	if s.shows(fix) {
		p.Fatalf("a watcher with no right saw fix %d", fix.TS-later)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
