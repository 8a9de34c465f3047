package eta

import (
	"testing"
	"time"

	"tiffin/internal/wire"
)

func TestTheETAOfRescuedFoodDoesNotTellWhereItsRiderSetsOutFrom(t *testing.T) {
	const now = 1_800_000_000_000
	job := Job{
		ID: "o1", State: wire.PickedUp, Rider: "r1", Rescue: "x", Dropoff: wire.Place{Lat: 17.75, Lon: 83.3}, PlacedAt: now, AssignedAt: now, PromisedAt: now + 900_000,
	}
	other := Job{ID: "o0", State: wire.PickedUp, Rider: "r1", Dropoff: wire.Place{Lat: 17.748, Lon: 83.3}, AssignedAt: now - 1}
	for _, bag := range [][]Job{{job}, {job, other}} {
		from := func(lat float64) int64 {
			return Model{}.Estimate(bag, wire.Fix{TS: now, Lat: lat, Lon: 83.3}, now, func(a, b wire.Place) time.Duration {
				return time.Duration(a.MetresTo(b)/5) * time.Second
			})[0]
		}
		if near, far := from(17.745), from(17.725); near != far || near < now+600_000 || near > job.PromisedAt {
			t.Errorf("in a bag of %d, it is due in %d ms from nearby, and %d ms from far off", len(bag), near-now, far-now)
		}
	}
}
