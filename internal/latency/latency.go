// Package latency counts durations in a fixed amount of memory, however many there are.
package latency

import (
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

// Bucket i holds durations of up to growth^i microseconds, and the last one reaches past six hours.
const growth, buckets = 1.01, 2400

// A Histogram is safe for concurrent use, and its zero value is empty.
type Histogram struct {
	counts         [buckets]atomic.Int64
	total, longest atomic.Int64
}

// Add counts one duration.
func (h *Histogram) Add(d time.Duration) {
	for was := h.longest.Load(); int64(d) > was && !h.longest.CompareAndSwap(was, int64(d)); {
		was = h.longest.Load()
	}
	micros := max(1, float64(d)/float64(time.Microsecond))
	h.counts[min(buckets-1, int(math.Ceil(math.Log(micros)/math.Log(growth))))].Add(1)
	h.total.Add(1)
}

// Count is how many durations there are.
func (h *Histogram) Count() int64 { return h.total.Load() }

// Percentile is the duration that p percent do not exceed, rounded up by at most 1%. The 100th is exact.
func (h *Histogram) Percentile(p float64) time.Duration {
	longest, left := time.Duration(h.longest.Load()), int64(math.Ceil(float64(h.Count())*p/100))
	for i := range buckets - 1 {
		if left -= h.counts[i].Load(); left <= 0 {
			return min(longest, time.Duration(math.Pow(growth, float64(i))*float64(time.Microsecond)))
		}
	}
	return longest
}

// Show is a percentile for a person to read, or a dash if nothing was measured.
func (h *Histogram) Show(p float64) string {
	if h.Count() == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f ms", h.Percentile(p).Seconds()*1000)
}
