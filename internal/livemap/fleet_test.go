package livemap

import (
	"context"
	"fmt"
	"testing"

	"tiffin/internal/live"
	"tiffin/internal/wire"
)

// leavers is a roster of riders who have all ended their shifts.
type leavers struct{ Roster }

func (leavers) Riders(_ context.Context, ids []string) (riders []wire.Rider, _ error) {
	for _, id := range ids {
		riders = append(riders, wire.Rider{ID: id, Version: 2})
	}
	return riders, nil
}

func TestAMapThatStaysOpenKeepsNoRiderWhoHasLeft(t *testing.T) {
	f := New(leavers{}, &live.Memory{})
	f.fleet, f.statuses = &fleet{byID: map[string]*rider{}}, map[string]wire.Rider{}
	for i := range 3 {
		f.Changed(wire.Change{Riders: []wire.Rider{{ID: fmt.Sprint(i), Version: 2}}})
		if err := f.read(t.Context()); err != nil || len(f.fleet.riders)+len(f.fleet.byID) > 0 {
			t.Fatalf("it holds %v, with the error %v", f.fleet.byID, err)
		}
	}
}
