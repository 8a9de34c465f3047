package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tiffin/internal/wire"
)

const perRosterRead = 500

// SetStatus implements Index. For a rider whom Redis does not know in this epoch it reads the Roster too, since Redis
// may have lost a later version. If it fails, the index goes on trying from the Roster.
func (r *Redis) SetStatus(ctx context.Context, riders ...wire.Rider) error {
	statuses := make([]status, len(riders))
	for i, rider := range riders {
		statuses[i].Rider = rider
	}
	unsure, err := r.writeStatuses(ctx, statuses)
	if err == nil {
		_, err = r.refill(ctx, unsure)
	}
	if err != nil {
		for _, rider := range riders {
			r.doubts.put(lookup{rider.ID, rider.Version})
		}
		return fmt.Errorf("writing riders' statuses to Redis: %w", err)
	}
	return nil
}

// writeStatuses returns the riders whose records still cannot be believed.
func (r *Redis) writeStatuses(ctx context.Context, statuses []status) (unsure []lookup, err error) {
	var placements []placement
	_, err = apply(ctx, r, "status", statuses, func(s status, rec *record) {
		if placements = rec.appendPlacements(placements, s.ID); !rec.sure() {
			unsure = append(unsure, lookup{rider: s.ID})
		}
	})
	return unsure, errors.Join(err, r.placeNow(ctx, placements))
}

// refill reads from the Roster the statuses that Redis lacks, or cannot vouch for.
func (r *Redis) refill(ctx context.Context, riders []lookup) (failed []lookup, err error) {
	// The epochs are read before the Roster is, so that a loss in between makes what was read count for nothing.
	epochs := map[string]int64{}
	var wanted []lookup
	failed, err = apply(ctx, r, "read", riders, func(l lookup, rec *record) {
		if !rec.sure() || rec.version < l.version {
			epochs[l.rider], wanted = rec.epoch, append(wanted, l)
		}
	})
	for chunk := range slices.Chunk(wanted, perRosterRead) {
		if err := r.check(ctx, chunk, epochs); err != nil {
			return append(failed, wanted...), err // the next attempt's first step drops those that are done
		}
	}
	return failed, err
}

func (r *Redis) check(ctx context.Context, riders []lookup, epochs map[string]int64) error {
	ids := make([]string, len(riders))
	for i, l := range riders {
		ids[i] = l.rider
	}
	reading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found, err := r.roster.Riders(reading, ids)
	if err != nil {
		return fmt.Errorf("reading the roster: %w", err)
	}
	refilled.Add(float64(len(found)))
	statuses := make([]status, len(found))
	for i, rider := range found {
		statuses[i] = status{rider, epochs[rider.ID]}
	}
	unsure, err := r.writeStatuses(ctx, statuses)
	if err == nil && len(unsure) > 0 {
		return errors.New("redis lost data while it was being refilled")
	}
	return err
}
