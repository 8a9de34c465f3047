package journal

import (
	"hash/maphash"
	"slices"
	"sync"
)

// An index says which batches hold each rider's fixes. A row for every fix would cost more than the rest of its way, and
// even a list for each rider would cost every fix a few misses in the processor's cache. So each batch has a list of its
// riders' hashes, which a reader scans. It is only in memory, and is made again at each start. Archiving keeps it short.
type index struct {
	mu      sync.RWMutex
	end     int64     // the offset after the last batch
	batches []listing // added to at the end, and never changed, so that a reader needs no lock while it scans
	scratch []uint32
}

type listing struct {
	seq    int64
	riders []uint32
}

func (x *index) add(seq int64, batch []byte) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.scratch = x.scratch[:0]
	err := eachRun(batch, func(rider []byte, _ run) { x.scratch = append(x.scratch, uint32(maphash.Bytes(seed, rider))) })
	x.end, x.batches = seq+1, append(x.batches, listing{seq, slices.Clone(x.scratch)})
	return err
}

// batchesOf lists a rider's batches from an offset on, and now and then one that is not theirs.
func (x *index) batchesOf(rider string, from int64) (seqs []int64) {
	x.mu.RLock()
	batches := x.batches
	x.mu.RUnlock()
	hash := uint32(maphash.String(seed, rider))
	for _, b := range batches {
		if b.seq >= from && slices.Contains(b.riders, hash) {
			seqs = append(seqs, b.seq)
		}
	}
	return seqs
}

func (x *index) trim(before int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.batches = slices.DeleteFunc(slices.Clone(x.batches), func(b listing) bool { return b.seq < before })
}
