package live

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"tiffin/internal/need"
	"tiffin/internal/wire"
)

func (m *Memory) ids() (ids []string) {
	for i := range m.shards {
		ids = slices.AppendSeq(ids, maps.Keys(m.shards[i].riders))
	}
	slices.Sort(ids)
	return ids
}

func TestMemoryDropsOnlyRidersWhoHaveGone(t *testing.T) {
	p := inMemory(t)
	m, carrying := p.a.(*Memory), resting("carrying", 1)
	carrying.Orders = []string{"o"}
	p.set(m, resting("gone", 2), resting("lately", 1), resting("watched", 1), working("working", 1), carrying)
	for _, id := range m.ids() {
		m.Move(id, at(vizag, 0))
	}
	m.Move("lately", at(vizag, 5))
	must(t, m.Forget(t.Context(), "erased", later+5))
	mover, screen := m.Mover("gone"), p.watch("watched", "o2")
	m.Expire(later + 1)
	equal(t, "riders", fmt.Sprint(m.ids()), "[carrying erased lately watched working]")
	equal(t, "an old position", p.position("working"), wire.Fix{})
	equal(t, "a newer one", p.position("lately"), at(vizag, 5))

	p.set(m, working("gone", 3), working("watched", 2, "o2"))
	mover.Move(at(vizag, 2))
	for _, id := range []string{"erased", "watched", "working"} {
		m.Move(id, at(vizag, 2))
	}
	equal(t, "found", p.near(false), "[gone watched working]")
	equal(t, "what was erased", p.position("erased"), wire.Fix{})
	p.sees(screen, at(vizag, 2))
}

func TestMemoryKeepsALateStatusFromUndoingANewerOne(t *testing.T) {
	p := inMemory(t)
	p.set(p.a, resting("r", 2))
	p.a.(*Memory).Expire(time.Now().Add(-KeepFor).UnixMilli())
	p.set(p.a, working("r", 1))
	p.move(p.a, "r", at(vizag, 1))
	equal(t, "found", p.near(false), "[]")
}

func TestNothingIsLostToARiderWhoIsBeingDropped(t *testing.T) {
	p := inMemory(t)
	m := p.a.(*Memory)
	for round := range 200 {
		id := fmt.Sprint(round)
		mover := m.Mover(id)
		var racing sync.WaitGroup
		racing.Go(func() { m.Expire(later) })
		racing.Go(func() { mover.Move(at(vizag, 1)) })
		racing.Go(func() { _ = m.SetStatus(t.Context(), working(id, 1)) })
		racing.Wait()
		onShift, _ := m.OnShift(t.Context(), id)
		equal(t, "on shift", onShift, true)
		equal(t, "position", p.position(id), at(vizag, 1))
	}
}

func TestRedisKeepsARiderAsLongAsMemoryDoes(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	p.move(p.a, "r", at(vizag, 1))
	equal(t, "time to live", p.redis.TTL(t.Context(), p.a.(*Redis).bucket("r").key+"r").Val().Round(time.Hour), KeepFor)
}
