package live

import (
	"time"

	"tiffin/internal/wire"
)

// KeepFor is how long either index keeps a rider who has gone quiet; record.lua has it too. What was forgotten must stay
// so for as long as a backlog can reach.
const KeepFor = time.Duration(wire.MaxAge)*time.Millisecond + 24*time.Hour

// Expire drops the positions from before a time, and the riders of whom nothing has been heard since. Unlike Redis, it
// has no Roster to ask again, so it keeps the status of one who is at work.
func (m *Memory) Expire(before int64) {
	for i := range m.shards {
		s := &m.shards[i]
		s.mu.Lock()
		for id, r := range s.riders {
			r.mu.Lock()
			if r.position.TS < before {
				r.place(wire.Fix{})
			}
			if max(r.reached, r.heard) < before && r.duty == offShift && len(r.orders) == 0 && len(r.watchers) == 0 {
				r.droppedBy = m
				delete(s.riders, id)
				ridersHeld.Dec()
			}
			r.mu.Unlock()
		}
		s.mu.Unlock()
	}
}
