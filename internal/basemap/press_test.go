package basemap

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paulmach/orb/maptile"
)

func TestTilesOverHTTP(t *testing.T) {
	s, path := serve(t, withStreets()), pathOf(maptile.At(spot(20, 20), 14))
	_, version, _ := strings.Cut(s.Tiles, "?")
	plain, zipped := s.get(path), s.get(path+"?"+version, "Accept-Encoding", "gzip")
	reader, err := gzip.NewReader(zipped.Body)
	if err != nil {
		t.Fatal(err)
	}
	if content, _ := io.ReadAll(reader); len(content) == 0 || !bytes.Equal(content, plain.Body.Bytes()) {
		t.Error("the gzipped tile differs")
	}
	if plain.Header().Get("Cache-Control") != "no-cache" || !strings.Contains(zipped.Header().Get("Cache-Control"), "immutable") {
		t.Error("a tile may be kept for good if, and only if, its URL names this extract")
	}
	if code := s.get(path, "If-None-Match", plain.Header().Get("ETag")).Code; code != http.StatusNotModified {
		t.Errorf("a tile that the browser has got %d", code)
	}
	for path, want := range map[string]int{"15/0/0": 204, "16/0/0": 404, "1/2/0": 404, "1/-1/0": 404, "a/b/c": 404, "1/0/0.pbf": 404, "1/4294967296/0": 404} {
		if code := s.get("/tiles/" + path).Code; code != want {
			t.Errorf("%s got %d, not %d", path, code, want)
		}
	}
	other := withStreets()
	other.way("highway=primary", 0, 0, 5, 5)
	if serve(t, withStreets()).Tiles != s.Tiles || serve(t, other).Tiles == s.Tiles {
		t.Error("the tiles' URL must change with the extract, and only with it")
	}
}

func TestDrawingKeepsToItsShareOfACoreAndItsMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tiles, each = 300, time.Second
		content := make([]byte, 1<<20)
		p := newPress(func(maptile.Tile) ([]byte, error) { time.Sleep(each); return content, nil })
		start := time.Now()
		for x := range uint32(tiles) {
			if _, err := p.tile(t.Context(), "", maptile.New(x, 0, 15)); err != nil {
				t.Fatal(err)
			}
		}
		if share := float64(tiles*each-burst) / float64(time.Since(start)); share < coreShare*0.95 || share > coreShare*1.05 {
			t.Errorf("it drew for %.2f of the time", share)
		}
		if kept := p.cache.Len() * len(content); kept > cacheBytes || kept < cacheBytes/2 {
			t.Errorf("it keeps %d bytes", kept)
		}
	})
}

func TestACrowdSharesOneDrawingAndItsTailIsTurnedAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var drawn, refused atomic.Int32
		p := newPress(func(maptile.Tile) ([]byte, error) { drawn.Add(1); time.Sleep(time.Second); return nil, nil })
		var crowd sync.WaitGroup
		for i := range mostWaiting + 10 {
			crowd.Go(func() {
				if _, err := p.tile(context.Background(), fmt.Sprint(i), maptile.Tile{}); errors.Is(err, errBusy) {
					refused.Add(1)
				}
			})
		}
		if crowd.Wait(); drawn.Load() != 1 || refused.Load() != 10 {
			t.Errorf("%d drawn, %d refused", drawn.Load(), refused.Load())
		}
	})
}

func TestAGreedyCallerDelaysAnotherByOneTile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const each = 10 * time.Millisecond
		p := newPress(func(maptile.Tile) ([]byte, error) { time.Sleep(each); return nil, nil })
		var greedy sync.WaitGroup
		for x := range uint32(2 * mostWaiting) {
			greedy.Go(func() { _, _ = p.tile(t.Context(), "greedy", maptile.New(x, 0, 15)) })
		}
		synctest.Wait()
		start := time.Now()
		if _, err := p.tile(t.Context(), "modest", maptile.Tile{}); err != nil || time.Since(start) > 2*each {
			t.Errorf("it took %v: %v", time.Since(start), err)
		}
		if greedy.Wait(); len(p.queue.lanes)+p.queue.waiting > 0 {
			t.Error("the queue is not empty")
		}
	})
}
