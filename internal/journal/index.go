package journal

import (
	"context"
	"database/sql"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"sync"

	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// Batches mix all riders, and a row of index for every fix would cost more than the rest of its way. So the index
// gathers each rider's batch numbers in memory, as a span, and files the spans of a whole era at a time, a few with
// each commit. What is not filed when the process ends is gathered again from the batches.
var (
	spanSize = 4096    // fixes; History sorts a span at a time
	eraSize  = 1 << 20 // fixes; bounds the memory held, and the work at a start
)

// A span says which batches hold some of one rider's fixes.
type span struct {
	rider             string
	minTS, maxTS      int64
	firstSeq, lastSeq int64
	seqs              []byte
	fixes             int
	position          wire.Fix // the newest live fix in it; TS is 0 if there is none
}

func (s *span) batches() (seqs []int64) {
	var seq uint64
	for rest := s.seqs; len(rest) > 0; {
		step, n := binary.Uvarint(rest)
		if n <= 0 {
			break
		}
		seq, rest = seq+step, rest[n:]
		seqs = append(seqs, int64(seq))
	}
	return seqs
}

// An index holds the spans that are not filed yet. Only the committing goroutine changes it.
type index struct {
	mu     sync.RWMutex
	seq    int64            // the last batch added
	open   map[string]*span // by rider
	fixes  int              // in this era
	queue  []*span          // full, or of an era that has ended
	eraEnd int64            // the last batch of an era whose spans are still in the queue, or 0
}

func loadIndex(ctx context.Context, db *database.DB) (*index, error) {
	x := &index{open: map[string]*span{}}
	if err := db.QueryRowContext(ctx, `SELECT through FROM indexed`).Scan(&x.seq); err != nil {
		return nil, err
	}
	for {
		batches, err := database.All(ctx, db, database.Column[[]byte], `SELECT data FROM batches WHERE seq > $1 ORDER BY seq LIMIT 256`, x.seq)
		if err != nil || len(batches) == 0 {
			return x, err
		}
		for _, batch := range batches {
			if err := x.add(batch); err != nil {
				return nil, err
			}
		}
	}
}

// add indexes the next batch.
func (x *index) add(batch []byte) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.seq++
	err := eachRun(batch, func(rider []byte, r run) {
		s := x.open[string(rider)]
		if s == nil || s.fixes >= spanSize && s.lastSeq != x.seq {
			if s != nil {
				x.queue = append(x.queue, s)
			}
			s = &span{rider: string(rider), minTS: math.MaxInt64, firstSeq: x.seq}
			x.open[s.rider] = s
		}
		if s.lastSeq != x.seq {
			s.seqs, s.lastSeq = binary.AppendUvarint(s.seqs, uint64(x.seq-s.lastSeq)), x.seq
		}
		for e := range r.entries {
			s.minTS, s.maxTS = min(s.minTS, e.Fix.TS), max(s.maxTS, e.Fix.TS)
			if e.Verdict == wire.Live && e.Fix.TS > s.position.TS {
				s.position = e.Fix
			}
			s.fixes++
			x.fixes++
		}
	})
	if x.fixes >= eraSize && x.eraEnd == 0 {
		for _, rider := range slices.Sorted(maps.Keys(x.open)) { // in the table's order, so that few pages change at once
			x.queue = append(x.queue, x.open[rider])
		}
		clear(x.open)
		x.fixes, x.eraEnd = 0, x.seq
	}
	return err
}

// A filing is the part of the queue that one commit writes.
type filing struct {
	spans   []*span
	through int64 // if not 0, this completes the index up to that batch
}

// due picks enough of the queue to keep up with batches, and too little to delay their commit.
func (x *index) due(batches [][]byte) filing {
	f := filing{spans: x.queue[:min(len(x.queue), 16*len(batches))]}
	if len(f.spans) == len(x.queue) {
		f.through = x.eraEnd
	}
	return f
}

func (x *index) filed(f filing) {
	x.mu.Lock()
	defer x.mu.Unlock()
	clear(x.queue[:len(f.spans)])
	x.queue = x.queue[len(f.spans):]
	if f.through != 0 {
		x.eraEnd = 0
	}
}

// file may write a span that an earlier process filed in part or whole. History reads a batch named twice as a repeat.
func file(tx *sql.Tx, f filing) error {
	for _, s := range f.spans {
		if _, err := tx.Exec(`INSERT INTO spans (rider, max_ts, first_seq, min_ts, seqs) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT DO UPDATE SET min_ts = $4, seqs = $5 WHERE length($5) > length(seqs)`,
			s.rider, s.maxTS, s.firstSeq, s.minTS, s.seqs); err != nil {
			return err
		}
		if s.position.TS == 0 {
			continue
		}
		if _, err := tx.Exec(`INSERT INTO positions (rider, ts, entry) VALUES ($1, $2, $3)
			ON CONFLICT DO UPDATE SET ts = $2, entry = $3 WHERE $2 > ts`,
			s.rider, s.position.TS, appendEntry(nil, &wire.Entry{Fix: s.position})); err != nil {
			return err
		}
	}
	if f.through == 0 {
		return nil
	}
	_, err := tx.Exec(`UPDATE indexed SET through = $1`, f.through)
	return err
}

// positions tells move the position in each span in memory.
func (x *index) positions(move func(rider string, fix wire.Fix)) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, s := range slices.AppendSeq(slices.Clip(x.queue), maps.Values(x.open)) {
		if s.position.TS != 0 {
			move(s.rider, s.position)
		}
	}
}

// unfiled returns copies of one rider's spans in memory.
func (x *index) unfiled(rider string) (spans []span) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, s := range x.queue {
		if s.rider == rider {
			spans = append(spans, *s)
		}
	}
	if s := x.open[rider]; s != nil {
		spans = append(spans, *s)
	}
	return spans
}
