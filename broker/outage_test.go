package broker

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"tiffin/ingest"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

type frozenRoster struct{}

func (frozenRoster) Rider(ctx context.Context, _ string) (wire.Rider, error) {
	<-ctx.Done()
	return wire.Rider{}, ctx.Err()
}

func TestARiderWhoWaitsForAFrozenDatabaseIsToldUnavailable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := roomy
		limits.ConnectWithin = time.Second // which the wait outlasts
		b, stores := newRig(limits)
		b.Ingest = ingest.New(frozenRoster{}, b.Index, stores, nil)
		p := dial(b)
		p.send(v5.connect(auth.Rider, "r2", 0, day))
		if got, closed := p.take(); !closed || len(got) < 4 || got[0] != 0x20 || got[3] != packets.ErrServerUnavailable.Code {
			t.Errorf("closed %v, with %q", closed, got)
		}
	})
}
