package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// paceCollector lets the heap grow by 32 MiB and half its live size between collections. By default it doubles: a small
// server then spends its time collecting, and a large one holds as much garbage as data.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		keepHeadroom(32 << 20)
	}
})

// keepHeadroom sets the pace, and has itself called again after the next collection.
func keepHeadroom(bytes uint64) {
	const leastHeap = 4 << 20 // the runtime's
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(50 + 100*bytes/max(live[0].Value.Uint64(), leastHeap)))
	runtime.AddCleanup(new(*byte), keepHeadroom, bytes)
}
