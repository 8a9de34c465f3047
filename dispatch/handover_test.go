package dispatch

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/live"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

// underWay leaves r1 on the way to pick up o1, and r2 free.
func (r *rig) underWay() {
	r.hire("r1", north(300))
	r.hire("r2", north(2000))
	r.place("o1", ordersvc.Import{})
	r.reply(r.await("r1", soon), accepted)
	r.pass(soon)
}

func TestARiderWhoGoesSilentLosesTheOrderOnceAnotherAccepts(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.underWay()
		delete(r.phones, "r1")
		r.pass(55 * time.Second) // a tunnel, or a lift
		r.expect("o1", "r1 accepted", "r1")
		offer := r.await("r2", 10*time.Second)
		r.expect("o1", "r1 accepted, r2 open", "r1")
		r.reply(offer, accepted)
		r.expect("o1", "r1 accepted, r2 accepted", "r2")
		if from := r.account("o1").Offers[1].From; from != "r1" {
			t.Errorf("the account says that it came from %q", from)
		}
	})
}

func TestASilentRiderWhoComesBackOrPicksUpKeepsTheOrder(t *testing.T) {
	for name, comeBack := range map[string]func(*rig){
		"sends a fix": func(r *rig) { r.phones["r1"] = north(100) },
		"picks up":    func(r *rig) { r.move("o1", "pickup") },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(_ *testing.T, r *rig) {
				r.underWay()
				delete(r.phones, "r1")
				r.await("r2", 70*time.Second)
				comeBack(r)
				r.pass(2 * time.Minute)
				r.expect("o1", "r1 accepted, r2 withdrawn", "r1")
			})
		})
	}
}

func TestARiderWhoGoesOffShiftLosesTheOrderAtOnceUnlessTheyHaveTheFood(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.underWay()
		r.shift("r1", false)
		offer := r.await("r2", soon)
		r.expect("o1", "r1 accepted, r2 open", "")
		r.reply(offer, accepted)
		r.move("o1", "pickup")
		r.shift("r1", true)
		r.shift("r2", false)
		delete(r.phones, "r2")
		r.pass(2 * time.Minute)
		r.expect("o1", "r1 accepted, r2 accepted", "r2")
	})
}

func TestAChoiceMadeByHandStandsUnlessTheRiderLeavesAfterIt(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		towns := []string{"untracked", "silent-before", "off-before", "silent-after", "off-after"}
		for i, name := range towns {
			r.hire("spare-"+name, north(1e5*float64(i)+500))
			if name != "untracked" {
				r.hire(name, north(1e5*float64(i)))
			}
		}
		delete(r.phones, "silent-before")
		r.shift("off-before", false)
		r.pass(time.Minute)
		for i, name := range towns {
			r.place(name, ordersvc.Import{Rider: api.ID(name), Pickup: north(1e5 * float64(i))})
		}
		delete(r.phones, "silent-after")
		r.shift("off-after", false)
		r.reply(r.await("spare-off-after", soon), accepted)
		r.reply(r.await("spare-silent-after", 70*time.Second), accepted)
		r.pass(time.Minute)
		for _, name := range towns[:3] {
			r.expect(name, "", name)
		}
	})
}

func TestAnOutageCostsNoRiderTheirOrder(t *testing.T) {
	for name, outage := range map[string]func(*rig){
		"no fix gets through": func(r *rig) { r.pass(5 * time.Minute) },
		"the dispatcher is paused": func(r *rig) {
			r.stop()
			time.Sleep(5 * time.Minute)
			r.start()
		},
		"the server restarts with an empty index": func(r *rig) {
			r.stop()
			time.Sleep(5 * time.Minute)
			r.Index = &live.Memory{}
			r.Dispatcher = New(r.Config)
			riders, err := r.Orders.Active(r.t.Context())
			must(r.t, errors.Join(err, r.Index.SetStatus(r.t.Context(), riders...)))
			r.start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(_ *testing.T, r *rig) {
				r.underWay()
				clear(r.phones)
				outage(r)
				r.phones["r2"] = north(2000)
				r.pass(50 * time.Second) // r1's phone is slower to reconnect
				r.expect("o1", "r1 accepted", "r1")
				r.await("r2", 20*time.Second) // and in the end it never does
			})
		})
	}
}

func TestAPhoneWhoseClockIsAheadDoesNotHideAnOutage(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.underWay()
		for i := range 25 {
			id := fmt.Sprint("other", i)
			r.hire(id, north(50_000))
			r.place(id, ordersvc.Import{Rider: api.ID(id), Pickup: north(50_000)})
		}
		r.pass(soon)
		clear(r.phones)
		r.Index.Move("other0", wire.Fix{TS: time.Now().Add(time.Minute).UnixMilli(), Place: north(50_000)})
		r.pass(55 * time.Second)
		r.phones["r2"] = north(2000)
		r.pass(50 * time.Second) // r1's phone is slower to reconnect
		r.expect("o1", "r1 accepted", "r1")
		r.await("r2", 20*time.Second)
	})
}
