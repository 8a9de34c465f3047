package live

import (
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tiffin/internal/need"
	"tiffin/internal/wire"
)

const (
	freeHere    = "riders:{177_833}:free"
	onShiftHere = "riders:{177_833}:onshift"
)

func (p *pair) sets() string { return p.members(onShiftHere) + p.members(freeHere) }

func TestAnOutsiderCanSearchTheSets(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	p.set(p.a, working("free", 1), working("busy", 1, "o"), resting("resting", 1), working("stale", 1))
	for _, id := range []string{"free", "busy", "resting", "unknown"} {
		p.move(p.a, id, at(vizag, 1))
	}
	p.move(p.a, "stale", wire.Fix{TS: time.Now().UnixMilli() - wire.FreshFor, Place: vizag})
	equal(t, "sets", p.sets(), "[busy free][free]")
	found, err := p.redis.GeoSearch(t.Context(), freeHere, &redis.GeoSearchQuery{Latitude: vizag.Lat, Longitude: vizag.Lon, Radius: 1, RadiusUnit: "m"}).Result()
	must(t, err)
	equal(t, "within a metre", fmt.Sprint(found), "[free]")

	must(t, p.b.Forget(t.Context(), "busy", later))
	equal(t, "after one is forgotten", p.sets(), "[free][free]")
}

func TestARiderIsInOneCellWithTheScoreOfGEOADD(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	p.set(p.a, working("r", 1))
	ms := int64(0)
	for name, place := range map[string]wire.Place{
		"177_833": vizag, "-1_-1": {Lat: -0.05, Lon: -0.05}, "-335_-707": {Lat: -33.45, Lon: -70.66}, "850_-1800": {Lat: 85.05, Lon: -180},
	} {
		p.a.Move("r", at(wire.Place{Lat: 5, Lon: 5}, ms+1))
		ms += 2
		p.move(p.a, "r", at(place, ms))
		key := "riders:{" + name + "}:free"
		equal(t, "free sets", fmt.Sprint(p.redis.Keys(t.Context(), "riders:*:free").Val()), "["+key+"]")
		must(t, p.redis.GeoAdd(t.Context(), "reference", &redis.GeoLocation{Name: "r", Latitude: place.Lat, Longitude: place.Lon}).Err())
		equal(t, "score", p.redis.ZScore(t.Context(), key, "r").Val(), p.redis.ZScore(t.Context(), "reference", "r").Val())
	}
}

func TestTheSweepTakesOnlyTheSilent(t *testing.T) {
	url := need.Redis(t).URL
	p := onRedis(t, url)
	for i := range 3 * perCall {
		p.roster.commit(working(fmt.Sprint(i), 1))
		p.a.Move(fmt.Sprint(i), at(vizag, 0))
	}
	p.set(p.a, working("talking", 1))
	p.move(p.a, "talking", at(vizag, 1))
	eventually(t, "all are placed", func() bool { return p.redis.ZCard(t.Context(), freeHere).Val() == 3*perCall+1 })
	p.a.(*Redis).Close() // a repeated write would list the cell again

	must(t, p.b.(*Redis).sweep(t.Context(), time.UnixMilli(later+wire.FreshFor)))
	equal(t, "sets", p.sets(), "[talking][talking]")
	equal(t, "active cells", p.redis.ZCard(t.Context(), activeCells).Val(), 1)
	must(t, p.b.(*Redis).sweep(t.Context(), time.UnixMilli(later+wire.FreshFor+1)))
	equal(t, "sets", p.sets(), "[][]")
	equal(t, "active cells", p.redis.ZCard(t.Context(), activeCells).Val(), 0)

	p.move(p.node(url), "0", at(vizag, wire.FreshFor))
	equal(t, "after a new fix", p.sets(), "[0][0]")
}

func TestNodesSweepByThemselves(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	here, stamp := cellAt(vizag), freshFrom(time.Now())-1
	for _, key := range here.keys() {
		must(t, p.redis.ZAdd(t.Context(), key, redis.Z{Member: "silent", Score: float64(stamp)}).Err())
	}
	must(t, p.redis.ZAdd(t.Context(), activeCells, redis.Z{Member: uint32(here), Score: float64(stamp)}).Err())
	eventually(t, "the sets are empty", func() bool { return p.sets() == "[][]" })
}

func TestADelayedWriteChangesNoSet(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	slow := p.b.(*Redis)
	p.set(p.a, working("r", 1))
	p.move(p.a, "r", at(vizag, 1))
	var delayed []placement
	_, err := slow.read(t.Context(), []lookup{{rider: "r"}}, func(id string, rec *record) { delayed = rec.appendPlacements(nil, id) })
	must(t, err)
	equal(t, "the delayed write", delayed[0].duty, free)

	p.set(p.a, working("r", 2, "o"))
	must(t, slow.placeNow(t.Context(), delayed))
	equal(t, "once busy", p.sets(), "[r][]")

	p.move(p.a, "r", at(wire.Place{Lat: 17.85, Lon: 83.35}, 2))
	must(t, slow.placeNow(t.Context(), delayed))
	equal(t, "once in another cell", p.sets(), "[][]")

	must(t, slow.sweep(t.Context(), time.UnixMilli(later+2*wire.FreshFor)))
	must(t, slow.placeNow(t.Context(), delayed))
	equal(t, "once swept", p.sets(), "[][]")
}

func TestASearchBelievesRecordsOverSets(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	p.set(p.a, working("busy", 1, "o"))
	p.move(p.a, "busy", at(vizag, 1))
	must(t, p.redis.GeoAdd(t.Context(), freeHere, &redis.GeoLocation{Name: "busy", Latitude: vizag.Lat, Longitude: vizag.Lon}).Err())
	equal(t, "found", p.near(true), "[]")
}
