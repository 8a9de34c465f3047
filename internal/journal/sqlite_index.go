package journal

import (
	"slices"
	"sync"

	"tiffin/internal/wire"
)

// An index says which batches hold each rider's fixes. A row for every fix would cost more than the rest of its way, so
// it is only in memory, and is made again from the batches at each start. Archiving keeps both short.
type index struct {
	mu     sync.RWMutex
	end    int64 // the offset after the last batch
	riders map[string]*postings
}

type postings struct {
	seqs     []int64
	position wire.Fix // the newest live fix among them; TS is 0 if there is none
}

func (x *index) add(seq int64, batch []byte) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.end = seq + 1; x.riders == nil {
		x.riders = map[string]*postings{}
	}
	return eachRun(batch, func(rider []byte, r run) {
		p := x.riders[string(rider)]
		if p == nil {
			p = &postings{}
			x.riders[string(rider)] = p
		}
		if n := len(p.seqs); n == 0 || p.seqs[n-1] != seq {
			p.seqs = append(p.seqs, seq)
		}
		for e := range r.entries {
			if e.Verdict == wire.Live && e.Fix.TS > p.position.TS {
				p.position = e.Fix
			}
		}
	})
}

// batchesOf lists a rider's batches from an offset on.
func (x *index) batchesOf(rider string, from int64) []int64 {
	x.mu.RLock()
	defer x.mu.RUnlock()
	p := x.riders[rider]
	if p == nil {
		return nil
	}
	i, _ := slices.BinarySearch(p.seqs, from)
	return slices.Clone(p.seqs[i:])
}

type position struct {
	rider string
	fix   wire.Fix
}

func (x *index) positions() (all []position) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for rider, p := range x.riders {
		if p.position.TS != 0 {
			all = append(all, position{rider, p.position})
		}
	}
	return all
}

func (x *index) trim(before int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for rider, p := range x.riders {
		i, _ := slices.BinarySearch(p.seqs, before)
		if p.seqs = slices.Delete(p.seqs, 0, i); len(p.seqs) == 0 {
			delete(x.riders, rider)
		}
	}
}
