package live

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"tiffin/internal/need"
	"tiffin/internal/wire"
)

func TestMemory(t *testing.T) { conform(t, inMemory) }

func TestRedis(t *testing.T) {
	url := need.Redis(t).URL
	conform(t, func(t testing.TB) *pair { return onRedis(t, url) })
}

func TestRedisCluster(t *testing.T) {
	url := need.RedisCluster(t)[0].URL
	conform(t, func(t testing.TB) *pair { return onRedis(t, url) })
}

func conform(t *testing.T, open func(testing.TB) *pair) {
	for name, test := range map[string]func(*pair){
		"a position only moves forward":           movesForward,
		"racing nodes end at the newest fix":      newestWins,
		"a search follows the newest status":      searchFollowsStatus,
		"only fresh riders are found":             findsOnlyFresh,
		"a watcher starts with the present":       watcherStartsWithPresent,
		"a right begins and ends with the status": rightFollowsStatus,
		"unwatching ends only that watch":         unwatches,
		"what is forgotten stays so":              forgets,
		"many positions come in order":            readsMany,
		"any id will do":                          takesAnyID,
		"a crowd on one spot is ordered by id":    breaksTies,
		"a search may reach over a pole":          searchesOverAPole,
		"a search agrees with brute force":        agreesWithBruteForce,
	} {
		t.Run(name, func(t *testing.T) { test(open(t)) })
	}
}

func movesForward(p *pair) {
	equal(p, "before any fix", p.position("r"), wire.Fix{})
	p.move(p.a, "r", at(vizag, 2))
	p.move(p.b, "r", at(vizag, 1))
	p.move(p.b, "r", at(wire.Place{Lat: 1, Lon: 1}, 2))
	equal(p, "after an older fix and a repeat", p.position("r"), at(vizag, 2))
	p.move(p.a, "r", at(vizag, 3))
	equal(p, "after a newer fix", p.position("r"), at(vizag, 3))
}

func newestWins(p *pair) {
	const riders, fixes = 5000, 6
	var wg sync.WaitGroup
	for n, node := range []Index{p.a, p.b} {
		wg.Go(func() {
			for ms := n; ms < fixes; ms += 2 {
				for r := range riders {
					node.Move(fmt.Sprint(r), at(vizag, int64((ms+r)%fixes)))
				}
			}
		})
	}
	wg.Wait()
	must(p, p.a.Flush(p.Context()))
	must(p, p.b.Flush(p.Context()))
	for r := 0; r < riders; r += 37 {
		equal(p, "position", p.position(fmt.Sprint(r)), at(vizag, fixes-1))
	}
}

func searchFollowsStatus(p *pair) {
	found := func() string {
		onShift, err := p.b.OnShift(p.Context(), "r")
		must(p, err)
		equal(p, "on shift", onShift, p.near(false) != "[]")
		return p.near(false) + p.near(true)
	}
	p.move(p.a, "r", at(vizag, 1))
	equal(p, "with no status", found(), "[][]")
	p.set(p.a, working("r", 1))
	equal(p, "free", found(), "[r][r]")
	p.set(p.a, working("r", 3, "o"), working("r", 2))
	p.set(p.b, working("r", 2))
	p.move(p.b, "r", at(vizag, 2))
	equal(p, "busy, then an older status and a fix", found(), "[r][]")
	p.set(p.a, resting("r", 4))
	equal(p, "off shift", found(), "[][]")
}

func findsOnlyFresh(p *pair) {
	p.set(p.a, working("fresh", 1), working("stale", 1))
	p.move(p.a, "fresh", at(vizag, 1-wire.FreshFor))
	p.move(p.a, "stale", at(vizag, -wire.FreshFor))
	equal(p, "found", p.near(true), "[fresh]")
}

func watcherStartsWithPresent(p *pair) {
	p.set(p.a, working("r", 1, "o"))
	p.move(p.a, "r", at(vizag, 1))
	first := p.watch("r", "o")
	p.sees(first, at(vizag, 1))
	second := p.watch("r", "o")
	p.sees(second, at(vizag, 1))
	p.a.Move("r", at(vizag, 2))
	p.sees(first, at(vizag, 2))
	p.sees(second, at(vizag, 2))
}

func rightFollowsStatus(p *pair) {
	p.set(p.a, working("r", 1, "o1", "o22"))
	next, first, throughout := p.watch("r", "o2"), p.watch("r", "o1"), p.watch("r", "o22")
	p.move(p.a, "r", at(vizag, 1))
	p.sees(first, at(vizag, 1))
	p.sees(throughout, at(vizag, 1))
	p.missed(next, at(vizag, 1))

	p.set(p.a, working("r", 2, "o22", "o2"))
	p.sees(next, at(vizag, 1))
	p.move(p.b, "r", at(vizag, 2))
	p.sees(throughout, at(vizag, 2))
	p.missed(first, at(vizag, 2))
}

func unwatches(p *pair) {
	p.set(p.a, working("r", 1, "o"))
	gone, stays := p.watch("r", "o"), p.watch("r", "o")
	p.b.Unwatch("r", gone)
	p.move(p.a, "r", at(vizag, 1))
	p.sees(stays, at(vizag, 1))
	p.missed(gone, at(vizag, 1))

	p.b.Unwatch("r", stays)
	back := p.watch("r", "o")
	p.move(p.a, "r", at(vizag, 2))
	p.sees(back, at(vizag, 2))
	p.missed(stays, at(vizag, 2))
}

func forgets(p *pair) {
	p.set(p.a, working("r", 1, "o"))
	p.move(p.a, "r", at(vizag, 1))
	must(p, p.b.Forget(p.Context(), "r", later+5))
	equal(p, "found", p.near(false), "[]")
	s := p.watch("r", "o")
	p.move(p.a, "r", at(vizag, 5))
	equal(p, "position", p.position("r"), wire.Fix{})

	p.move(p.a, "r", at(vizag, 6))
	p.sees(s, at(vizag, 6))
	p.missed(s, at(vizag, 1))
	p.missed(s, at(vizag, 5))
	equal(p, "found after a new fix", p.near(false), "[r]")

	must(p, p.b.Forget(p.Context(), "r", later+5))
	p.move(p.a, "r", at(vizag, 6))
	equal(p, "a dropped position that was newer than asked", p.position("r"), wire.Fix{})
}

func takesAnyID(p *pair) {
	ids := []string{`"'\%s*`, "0", "swept", "{a}:b", "}:{", "రవి🛵"}
	for _, id := range ids {
		p.set(p.a, working(id, 1, ids...))
		s := p.watch(id, id)
		p.move(p.a, id, at(vizag, 1))
		p.sees(s, at(vizag, 1))
	}
	equal(p, "found", p.near(false), fmt.Sprint(ids))
}

func breaksTies(p *pair) {
	var crowd []wire.Rider
	for i := range 700 {
		crowd = append(crowd, working(fmt.Sprintf("%03d", 699-i), 1))
	}
	p.set(p.a, crowd...)
	for _, rider := range crowd {
		p.a.Move(rider.ID, at(vizag, 0))
	}
	must(p, p.a.Flush(p.Context()))
	found, err := p.b.Nearest(p.Context(), Query{Place: vizag, Limit: 2, Now: later})
	must(p, err)
	equal(p, "found", fmt.Sprint(found), fmt.Sprint([]Nearby{{"000", 0, at(vizag, 0)}, {"001", 0, at(vizag, 0)}}))
}

func readsMany(p *pair) {
	ids, want := make([]string, 10_000), make([]wire.Fix, 10_000)
	for r := range ids {
		if ids[r] = fmt.Sprint(r); r%3 > 0 {
			want[r] = at(vizag, int64(r))
			p.a.Move(ids[r], want[r])
		}
	}
	p.move(p.a, "last", at(vizag, 1))
	got, err := p.b.Positions(p.Context(), ids)
	equal(p, "the error", err, nil)
	equal(p, "that the positions are right", slices.Equal(got, want), true)
}
