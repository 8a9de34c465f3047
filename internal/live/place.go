package live

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strconv"
	"time"

	"tiffin/internal/wire"
)

var (
	//go:embed place.lua
	placeSource string
	placeScript = newScript(placeSource)
)

// activeCells lists the cells that may hold riders, each with the highest stamp that was written to it.
const activeCells = prefix + "cells"

// A placement is what one cell's sets should say of a rider, as of one stamp.
type placement struct {
	rider   string
	stamp   int64
	geohash int64
	cell    cell
	duty    duty // offShift takes them out
}

func (p placement) subject() (string, cell) { return p.rider, p.cell }
func (p placement) rank() int64             { return p.stamp }

func (r *record) appendPlacements(placements []placement, rider string) []placement {
	if r.left != noCell {
		placements = append(placements, placement{rider: rider, stamp: r.stamp, cell: r.left})
	}
	if r.cell != noCell {
		p := placement{rider: rider, stamp: r.stamp, cell: r.cell}
		if r.sure() {
			p.geohash, p.duty = geohash(r.fix.Place), r.duty
		}
		placements = append(placements, p)
	}
	return placements
}

func (p placement) appendTo(b []byte, fresh int64) []byte {
	if p.stamp < fresh {
		p.duty = offShift
	}
	b = strconv.AppendInt(append(append(b, p.rider...), ' '), p.stamp, 10)
	b = strconv.AppendInt(append(b, ' ', '0'+byte(p.duty), ' '), p.geohash, 10)
	return append(b, ' ')
}

// freshFrom is the lowest stamp of a rider who is still fresh.
func freshFrom(now time.Time) int64 { return (now.UnixMilli() - wire.FreshFor + 1) * 1000 }

// place writes to the GEO sets a batch that has been through newest.
func (r *Redis) place(ctx context.Context, placements []placement) (failed []placement, err error) {
	if len(placements) == 0 {
		return nil, nil
	}
	var calls []call
	var chunks [][]placement
	listing := []any{"gt"}
	buffer, fresh := make([]byte, 0, 56*len(placements)), freshFrom(time.Now())
	for len(placements) > 0 {
		c, start, n, highest := placements[0].cell, len(buffer), 0, int64(0)
		for ; n < min(len(placements), perCall) && placements[n].cell == c; n++ {
			buffer, highest = placements[n].appendTo(buffer, fresh), max(highest, placements[n].stamp)
		}
		calls, listing = append(calls, placeScript.call(n, c.keys(), buffer[start:])), append(listing, highest, uint32(c))
		chunks, placements = append(chunks, placements[:n]), placements[n:]
	}
	calls = append(calls, command("zadd", activeCells, listing...))
	r.send(ctx, calls)
	for i, chunk := range chunks {
		if fault := cmp.Or(calls[i].err, calls[len(chunks)].err); fault != nil {
			failed, err = append(failed, chunk...), fault
		}
	}
	return slices.DeleteFunc(failed, func(p placement) bool { return p.stamp < fresh }), err // those are the sweep's
}

// placeNow writes to the GEO sets ahead of the queue, and leaves to it only what fails.
func (r *Redis) placeNow(ctx context.Context, placements []placement) error {
	failed, err := r.place(ctx, newest(placements))
	r.placements.put(failed...)
	return err
}
