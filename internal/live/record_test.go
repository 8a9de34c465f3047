package live

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func FuzzParseRecord(f *testing.F) {
	head := string(move{spot: spot{at(vizag, 1), cellAt(vizag)}}.appendTo(nil)) + strings.Repeat("\x01", 37)
	f.Add(head + "\x03\x00\x00\x00o pand the next")
	f.Add(head + "\xff\xff\xff\xff")
	f.Add(head)
	f.Fuzz(func(t *testing.T, s string) {
		var rec record
		rest, err := rec.parse(s)
		if err != nil {
			return
		}
		equal(t, "what follows the head", rec.orders+rest, s[recordHead:])
		again := string(move{spot: rec.spot}.appendTo(nil))
		equal(t, "the spot, written again", again, s[:len(again)])
	})
}

func TestRidersSpreadOverTheBuckets(t *testing.T) {
	var counts [buckets]int
	for i := range 1000 * buckets {
		counts[bucketOf(fmt.Sprint("rider-", i))]++
	}
	for _, n := range counts {
		if n < 850 || n > 1150 {
			t.Fatal(counts)
		}
	}
}

func TestOnlyRecentPositionsAreKeptForARefill(t *testing.T) {
	b := newBucket("any")
	b.remember("old", spot{at(vizag, -1), cellAt(vizag)})
	b.remember("recent", spot{at(vizag, 0), cellAt(vizag)})
	b.pruneRecent(time.UnixMilli(later).Add(recentFor))
	b.replay()
	equal(t, "replayed", fmt.Sprint(b.moves.take()), fmt.Sprint([]move{{"recent", spot{at(vizag, 0), cellAt(vizag)}}}))
}
