package live

import (
	"context"
	"fmt"
	"slices"

	"tiffin/internal/wire"
)

// Positions implements Index.
func (m *Memory) Positions(_ context.Context, ids []string) ([]wire.Fix, error) {
	positions := make([]wire.Fix, len(ids))
	for i, id := range ids {
		if r := m.shard(id).find(id); r != nil {
			r.mu.Lock()
			positions[i] = r.position
			r.mu.Unlock()
		}
	}
	return positions, nil
}

// Positions implements Index.
func (r *Redis) Positions(ctx context.Context, riders []string) ([]wire.Fix, error) {
	var byBucket [buckets][]int
	for i, rider := range riders {
		byBucket[bucketOf(rider)] = append(byBucket[bucketOf(rider)], i)
	}
	var calls []call
	var chunks [][]int
	for b := range byBucket {
		for chunk := range slices.Chunk(byBucket[b], perCall) {
			mget := call{key: r.buckets[b].key, args: append(make([]any, 0, 1+len(chunk)), "mget"), riders: len(chunk)}
			for _, i := range chunk {
				mget.args = append(mget.args, mget.key+riders[i])
			}
			calls, chunks = append(calls, mget), append(chunks, chunk)
		}
	}
	r.send(ctx, calls)

	positions := make([]wire.Fix, len(riders))
	for c, chunk := range chunks {
		records, _ := calls[c].answer.([]any)
		err := calls[c].err
		for i := 0; err == nil && i < len(records); i++ {
			if stored, ok := records[i].(string); ok {
				var rec record
				if _, err = rec.parse(stored); rec.cell != noCell {
					positions[chunk[i]] = rec.fix
				}
			}
		}
		if err != nil {
			return nil, fmt.Errorf("reading positions from Redis: %w", err)
		}
	}
	return positions, nil
}

// Position implements Index.
func (m *Memory) Position(ctx context.Context, rider string) (*wire.Fix, error) {
	return only(m.Positions(ctx, []string{rider}))
}

// Position implements Index.
func (r *Redis) Position(ctx context.Context, rider string) (*wire.Fix, error) {
	return only(r.Positions(ctx, []string{rider}))
}

func only(positions []wire.Fix, err error) (*wire.Fix, error) {
	if err != nil || positions[0].TS == 0 {
		return nil, err
	}
	return &positions[0], nil
}
