package dispatch

import (
	"context"
	"fmt"
	"slices"

	"tiffin/dispatch/planner"
	"tiffin/internal/database"
	"tiffin/internal/lease"
)

// noteSnags tells agents why orders have no rider. It writes only what has changed.
func (r *round) noteSnags(ctx context.Context, l lease.Lease, plan planner.Result) error {
	var changed [][2]string
	stranded := map[string]bool{}
	for _, id := range plan.Stranded {
		stranded[id] = true
	}
	for _, s := range r.searches {
		if why := r.snag(s, stranded[s.ID]); why != r.known.snags[s.ID] {
			changed = append(changed, [2]string{s.ID, why})
		}
	}
	for some := range slices.Chunk(changed, 5*perWrite) {
		if err := l.Write(ctx, func(tx database.Tx) (err error) {
			for i := 0; err == nil && i < len(some); i++ {
				err = putSnag(ctx, tx, some[i][0], some[i][1])
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) snag(s *search, stranded bool) string {
	const several = 3
	missed := 0
	for _, refusal := range s.refusals {
		missed += refusal.count
	}
	switch {
	case s.near == 0:
		return fmt.Sprintf("No rider within %g km is on shift and sending their position.", r.Reach/1000)
	case missed > 0 && s.untried == 0:
		return "Every free rider within reach has let it go. They will be asked again."
	case missed >= several:
		return fmt.Sprintf("Riders have let it go %d times.", missed)
	case stranded || s.untried == 0:
		return "Every rider within reach is busy."
	}
	return ""
}
