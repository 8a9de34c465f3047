package main

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheCollectorsPaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	paceCollector()
	for _, size := range []int{256 << 20, 1, 128 << 20} {
		held := make([]byte, size)
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/goal:bytes"}}
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			runtime.GC()
			metrics.Read(heap)
			live, goal := float64(heap[0].Value.Uint64()), float64(heap[1].Value.Uint64())
			if share := goal / (1.5*live + 32<<20); share > 0.85 && share < 1.15 {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("with %.0f bytes live, the next collection is at %.0f", live, goal)
			}
		}
		runtime.KeepAlive(held)
	}
}
