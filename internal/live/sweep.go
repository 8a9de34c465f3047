package live

import (
	"context"
	_ "embed"
	"strconv"
	"time"
)

var (
	//go:embed sweep.lua
	sweepSource string
	sweepScript = newScript(sweepSource)
)

const (
	sweepEvery = 2 * time.Second
	sweepTurn  = prefix + "sweep" // exists while it is too soon for any node to sweep again
)

// keepSweeping takes silent riders out of the GEO sets. Two nodes at once would only waste work, so it needs no lease.
func (r *Redis) keepSweeping(ctx context.Context) {
	j := job{name: "sweep"}
	for tick := time.Tick(sweepEvery / 2); pause(ctx, nil, tick); {
		ours, err := r.client.SetNX(ctx, sweepTurn, "", sweepEvery).Result()
		if ours {
			err = r.sweep(ctx, time.Now())
		}
		if ours || err != nil {
			j.report(ctx, err)
		}
	}
}

func (r *Redis) sweep(ctx context.Context, now time.Time) error {
	fresh := freshFrom(now)
	cells, err := r.cells(ctx)
	for len(cells) > 0 {
		calls := make([]call, len(cells))
		for i, c := range cells {
			calls[i] = sweepScript.call(perCall/8, c.keys(), fresh, perCall)
		}
		r.send(ctx, calls)
		var unfinished []cell
		for i, c := range calls {
			if c.err != nil {
				err = c.err
			} else if c.answer == int64(perCall) {
				unfinished = append(unfinished, cells[i])
			}
		}
		cells = unfinished
	}
	if err != nil {
		return err
	}
	return r.client.ZRemRangeByScore(ctx, activeCells, "-inf", "("+strconv.FormatInt(fresh, 10)).Err()
}

// cells returns every cell that may hold riders.
func (r *Redis) cells(ctx context.Context) (cells []cell, err error) {
	members, err := r.client.ZRange(ctx, activeCells, 0, -1).Result()
	for _, member := range members {
		if c, err := strconv.ParseUint(member, 10, 32); err == nil {
			cells = append(cells, cell(c))
		}
	}
	return cells, err
}
