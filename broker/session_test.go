package broker

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/journal"
)

// These tests run on a simulated clock, so sleeping takes no time and every deadline is exact.

const (
	v5   = speaker(5)
	day  = 24 * time.Hour
	week = 7 * day
)

func logIn(t *testing.T, b *Broker, role auth.Role, keepAlive int, ttl time.Duration) *peer {
	t.Helper()
	p := dial(b)
	p.send(v5.connect(role, "r1", keepAlive, ttl))
	if got, closed := p.take(); closed || got[3] != 0 {
		t.Fatalf("CONNACK %x", got)
	}
	return p
}

// endsAfter checks that the connection lasts just so long, and then ends with a DISCONNECT that has the farewell's code.
func (p *peer) endsAfter(t *testing.T, lasts time.Duration, why *farewell) {
	t.Helper()
	time.Sleep(lasts - time.Millisecond)
	if got, closed := p.take(); closed {
		t.Fatalf("it ended within %v, with %q", lasts, got)
	}
	time.Sleep(2 * time.Millisecond)
	if got, closed := p.take(); !closed || why.code != 0 && (got[0] != 0xe0 || got[2] != why.code) {
		t.Fatalf("after %v: closed %v, with %q", lasts, closed, got)
	}
}

func TestEachDeadlineFallsWhenItShould(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, _ := newRig(roomy)
		stranger := dial(b)
		time.Sleep(roomy.ConnectWithin / 2)
		stranger.send([]byte{0x10})
		stranger.endsAfter(t, roomy.ConnectWithin/2, noConnect)

		for _, keepAlive := range []int{1, 60, 43691, 65535} {
			p, grace := logIn(t, b, auth.Rider, keepAlive, week), time.Duration(keepAlive)*1500*time.Millisecond
			for range 3 {
				time.Sleep(grace - time.Millisecond)
				p.send(ping)
			}
			p.endsAfter(t, grace, silent)
		}
		for _, keepAlive := range []int{0, 65535} {
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) // exp is in whole seconds
			logIn(t, b, auth.Rider, keepAlive, day).endsAfter(t, day, tokenExpired)
		}
	})
}

func fixesAtQoS1(count int) (publishes, acks []byte) {
	for id := 1; id <= count; id++ {
		publishes = append(publishes, v5.publish("riders/r1/fix", 1, id, fixAged(count-id))...)
		acks = append(acks, raw(0x40, u16(id))...)
	}
	return publishes, acks
}

func TestPastItsBurstAPhoneIsReadAtItsRate(t *testing.T) {
	for role, takes := range map[auth.Role]time.Duration{auth.Rider: 20 * time.Second, auth.Service: 0} {
		synctest.Test(t, func(t *testing.T) {
			limits := roomy
			limits.Rate = 10
			b, _ := newRig(limits)
			p := logIn(t, b, role, 1, day) // the wait is not the phone's silence
			publishes, acks := fixesAtQoS1(300)
			start := time.Now()
			p.send(publishes)
			if got, closed := p.take(); closed || !bytes.Equal(got, acks) || time.Since(start).Round(time.Second) != takes {
				t.Errorf("%s: %d of %d bytes of acknowledgements in %v; closed %v", role, len(got), len(acks), time.Since(start), closed)
			}
		})
	}
}

func TestWhileTheJournalStallsNothingIsAcknowledgedAndReadingStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, stores := newRig(roomy)
		stores.stalled = true
		p := logIn(t, b, auth.Rider, 10, day)
		publishes, acks := fixesAtQoS1(2 * maxUnacknowledged)
		go p.send(publishes)
		time.Sleep(time.Minute)
		if got, closed := p.take(); closed || len(got) > 0 || len(stores.appended()) > maxUnacknowledged+1 {
			t.Errorf("%d fixes were read and %d bytes sent; closed %v", len(stores.appended()), len(got), closed)
		}
		stores.resume()
		time.Sleep(time.Second)
		if got, _ := p.take(); !bytes.Equal(got, acks) {
			t.Errorf("afterwards came %d bytes, which are not the %d of each acknowledgement in order", len(got), len(acks))
		}
	})
}

func TestAFixThatTheJournalTurnsAwayIsNeverAcknowledgedAndEndsTheConnectionOnlyLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, stores := newRig(roomy)
		stores.broken = journal.ErrBehind
		p := logIn(t, b, auth.Rider, 0, day)
		p.send(v5.publish("riders/r1/fix", 1, 1, fixAged(2)))
		stores.broken = nil
		p.send(v5.publish("riders/r1/fix", 1, 2, fixAged(1)))
		if got, closed := p.take(); closed || len(got) > 0 || len(stores.appended()) != 1 {
			t.Errorf("at once: closed %v, with %q, and %d fixes kept", closed, got, len(stores.appended()))
		}
		time.Sleep(time.Minute)
		if got, closed := p.take(); !closed || got[0] != 0xe0 || got[2] != unavailable.code {
			t.Errorf("later: closed %v, with %q", closed, got)
		}
	})
}

func TestADrainWaitsForAcknowledgementsUntilItsTimeIsUp(t *testing.T) {
	for _, recovers := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			b, stores := newRig(roomy)
			stores.stalled = true
			p := logIn(t, b, auth.Rider, 0, day)
			publishes, acks := fixesAtQoS1(3)
			p.send(publishes)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			go b.Drain(ctx, 0)
			time.Sleep(time.Second)

			p.send(v5.publish("riders/r1/fix", 1, 4, fixAged(0)))
			newcomer := dial(b)
			newcomer.send(v5.connect(auth.Rider, "r2", 0, day))
			if _, closed := newcomer.take(); !closed {
				t.Error("a newcomer got in")
			}
			if recovers {
				stores.resume()
			} else {
				acks = nil
			}
			time.Sleep(time.Minute)
			got, closed := p.take()
			if !closed || !bytes.HasPrefix(got, slices.Concat(acks, []byte{0xe0})) || len(stores.appended()) != 3 {
				t.Errorf("recovers %v: %d fixes were read; closed %v, with %q", recovers, len(stores.appended()), closed, got)
			}
		})
	}
}
