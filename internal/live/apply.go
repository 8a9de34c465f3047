package live

import (
	"context"
	_ "embed"
	"slices"
)

var (
	//go:embed record.lua
	recordSource string
	recordScript = newScript(recordSource)
)

// apply runs an operation of record.lua, and passes each the record that an entry ended with. Any of them may be
// repeated without harm.
func apply[E entry](ctx context.Context, r *Redis, operation string, entries []E, each func(E, *record)) (failed []E, err error) {
	var byBucket [buckets][]int
	for i := range entries {
		b := bucketOf(entries[i].id())
		if byBucket[b] == nil {
			byBucket[b] = make([]int, 0, len(entries)/buckets*2+4)
		}
		byBucket[b] = append(byBucket[b], i)
	}
	var calls []call
	var chunks [][]int
	buffer := make([]byte, 0, 64*len(entries))
	for b := range byBucket {
		for chunk := range slices.Chunk(byBucket[b], perCall) {
			start := len(buffer)
			for _, i := range chunk {
				buffer = append(append(buffer, entries[i].id()...), ' ')
			}
			middle := len(buffer)
			for _, i := range chunk {
				buffer = entries[i].appendTo(buffer)
			}
			calls = append(calls, recordScript.call(len(chunk), []string{r.buckets[b].key}, operation, buffer[start:middle], buffer[middle:]))
			chunks = append(chunks, chunk)
		}
	}
	r.send(ctx, calls)

	var rec record
	for c, chunk := range chunks {
		epoch, rest, fault := calls[c].records()
		for _, i := range chunk {
			if fault == nil {
				rest, fault = rec.parse(rest)
			}
			if fault != nil {
				failed, err = append(failed, entries[i]), fault
				continue
			}
			rec.epoch = epoch
			each(entries[i], &rec)
		}
	}
	return failed, err
}

// records splits the answer of record.lua.
func (c *call) records() (epoch int64, records string, err error) {
	answer, _ := c.answer.(string)
	if c.err != nil {
		return 0, "", c.err
	} else if len(answer) < 8 {
		return 0, "", errGarbled
	}
	return int64(le.Uint64([]byte(answer[:8]))), answer[8:], nil
}

// read passes each the records that can be believed, and has the others checked.
func (r *Redis) read(ctx context.Context, riders []lookup, each func(rider string, rec *record)) (failed []lookup, err error) {
	return apply(ctx, r, "read", riders, func(l lookup, rec *record) {
		if rec.sure() {
			each(l.rider, rec)
		} else {
			r.doubts.put(l)
		}
	})
}
