package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tiffin/dispatch/planner"
	"tiffin/internal/api"
	"tiffin/internal/database"
	"tiffin/internal/lease"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
)

func TestARiderSixMinutesAwayIsSentInTimeForFoodThatNeedsEighteen(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.hire("r1", north(1778))
		ride, ready := r.Roads.Duration(north(1778), kitchen), in(18*time.Minute)
		r.place("o1", ordersvc.Import{ReadyAt: ready})
		r.await("r1", 18*time.Minute)
		// The rider may accept at once, or at the last moment.
		wait := time.Until(time.UnixMilli(int64(ready))) - ride
		if t.Logf("after a ride of %v, the wait is %v", ride, wait); ride.Round(time.Second) != 6*time.Minute || wait >= 2*time.Minute || wait < r.OfferFor {
			t.Fail()
		}
	})
}

func TestEveryRiderIsTriedBeforeAnyIsAskedAgain(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		for i := range 7 { // more than the first radius is content with
			r.hire(fmt.Sprint("r", i), north(100+200*float64(i)))
		}
		r.hire("far", north(12_000))
		r.place("o1", ordersvc.Import{})
		story := []string{"r0 expired"}
		r.await("r0", soon)
		r.pass(r.OfferFor)
		for i := 1; i < 7; i++ {
			r.reply(r.await(fmt.Sprint("r", i), soon), declined)
			story = append(story, fmt.Sprintf("r%d declined", i))
		}
		r.reply(r.await("far", soon), declined)
		r.reply(r.await("r0", soon), accepted)
		r.expect("o1", strings.Join(story, ", ")+", far declined, r0 accepted", "r0")
	})
}

func TestALoneRiderIsAskedLessAndLessOftenButNeverGivenUp(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.hire("r1", north(300))
		r.place("o1", ordersvc.Import{})
		r.reply(r.await("r1", soon), declined)
		for _, rest := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute, 5 * time.Minute} {
			from := time.Now()
			if r.reply(r.await("r1", rest+soon), declined); time.Since(from) < rest {
				t.Fatalf("asked again after %v, not %v", time.Since(from), rest)
			}
		}
	})
}

func TestAMissCountsAgainstARiderForOtherOrders(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.hire("choosy", north(300))
		r.hire("keen", north(-330))
		r.place("o1", ordersvc.Import{})
		r.reply(r.await("choosy", soon), declined)
		r.move("o1", "cancel")
		r.place("o2", ordersvc.Import{})
		r.await("keen", soon)
		r.expect("o2", "keen open", "")
	})
}

func TestAnOrderThatAnAgentTookOffARiderGoesToAnother(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.hire("near", north(300))
		r.hire("far", north(3000))
		r.place("o1", ordersvc.Import{Rider: "near"})
		r.move("o1", "unassign")
		r.await("far", soon)
	})
}

func TestASecondOrderJoinsTheBagInItsPlace(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.hire("r1", north(1000))
		r.place("far-door", ordersvc.Import{Dropoff: north(-3000)})
		r.reply(r.await("r1", soon), accepted)
		r.place("near-door", ordersvc.Import{Dropoff: north(-1500)})
		second := r.await("r1", soon)
		r.reply(second, accepted)
		carried, err := r.Orders.CarriedBy(t.Context(), "r1")
		must(t, err)
		for _, stops := range [][]wire.Stop{second.Stops, wire.Stops(carried)} {
			var got []string
			for _, s := range stops {
				got = append(got, string(s.Type)+" "+s.Order)
			}
			if strings.Join(got, ", ") != "pickup near-door, pickup far-door, dropoff near-door, dropoff far-door" || !slices.Equal(second.Orders, []string{"near-door"}) {
				t.Errorf("the offer of %v leads to %v", second.Orders, got)
			}
		}
	})
}

func TestAnOfferToAddToABagEndsWithThatBag(t *testing.T) {
	for _, events := range [][]string{{"pickup"}, {"pickup", "deliver"}, {"pickup", "cancel"}, {"unassign"}} {
		t.Run(strings.Join(events, " "), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				r.hire("r1", north(1000))
				r.place("held", ordersvc.Import{})
				r.reply(r.await("r1", soon), accepted)
				r.place("more", ordersvc.Import{})
				more := r.await("r1", soon)
				for _, event := range events {
					r.move("held", event)
				}
				_, err := r.Answer(t.Context(), backend, more.ID, true)
				if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != "withdrawn" {
					t.Errorf("accepting gave %v", err)
				}
			})
		})
	}
}

func TestAnOrderWaitsForARiderWhoIsNearlyFreeButNotForOneWhoIsStuck(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.hire("stuck", north(200))
		r.hire("far", north(3000))
		r.place("under-way", ordersvc.Import{Rider: "stuck", Dropoff: north(200)})
		r.move("under-way", "pickup")
		r.place("o1", ordersvc.Import{})
		r.pass(30 * time.Second)
		r.expect("o1", "", "")
		r.await("far", 10*time.Minute)
	})
}

func TestNobodyIsSentToAnotherTown(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.hire("local", north(300))
		r.hire("stranger", north(25_000))
		r.place("theirs", ordersvc.Import{Pickup: north(24_000), ReadyAt: in(59 * time.Minute)})
		r.hire("spare", north(25_100))
		r.place("o1", ordersvc.Import{})
		r.reply(r.await("local", soon), declined)
		r.pass(30 * time.Second)
		r.expect("o1", "local declined", "")
	})
}

func TestOrdersAnywhereOnEarthGetTheirOwnRidersAtOnce(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		places := map[string][2]wire.Place{ // a pickup and a rider
			"date-line": {{Lat: -16.8, Lon: 179.995}, {Lat: -16.8, Lon: -179.99}},
			"far-north": {{Lat: 85.04, Lon: 10}, {Lat: 85.04, Lon: 11}},
			"equator":   {{Lat: 0.001, Lon: -0.001}, {Lat: -0.01, Lon: 0.01}},
			"south":     {{Lat: -54.8, Lon: -68.3}, {Lat: -54.85, Lon: -68.3}},
		}
		for name, at := range places {
			r.hire(name, at[1])
			r.place(name, ordersvc.Import{Pickup: at[0]})
		}
		r.place("wrong-address", ordersvc.Import{Pickup: places["south"][0], Dropoff: wire.Place{Lat: 54.8, Lon: 111.7}, ReadyAt: in(50 * time.Minute)})
		r.pass(soon)
		for name := range places {
			r.expect(name, name+" open", "")
		}
	})
}

func TestAnOfferDoesNotTellNeighboursApart(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.hire("r1", north(300))
		r.hire("r2", north(300))
		r.place("o1", ordersvc.Import{Restaurant: "k1", Dropoff: north(-2150)})
		r.place("o2", ordersvc.Import{Restaurant: "k2", Dropoff: north(-2300)})
		a, b := r.await("r1", soon), r.await("r2", soon)
		if a.Stops[1].Place != b.Stops[1].Place || a.DoneAt%60_000 != 0 || b.DoneAt%60_000 != 0 {
			t.Errorf("doors 150 m apart are offered as %+v and %+v", a, b)
		}
	})
}

type mailbox []string

func (m *mailbox) Send(message []byte) { *m = append(*m, string(message)) }
func (*mailbox) Behind() bool          { return false }

func TestAnIdleRiderIsToldToMoveOnlyNowAndThen(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var mail mailbox
		defer r.Subscribe("r1", &mail)()
		round := &round{Dispatcher: r.Dispatcher, plane: planeAt(kitchen)}
		for i, step := range []struct {
			after  time.Duration
			metres float64
			told   int
		}{{0, 100, 0}, {0, 2000, 1}, {time.Minute, 3000, 1}, {15 * time.Minute, 3000, 2}} {
			time.Sleep(step.after)
			r.Advise(t.Context(), round.moves(planner.Snapshot{Now: time.Now(), Riders: []planner.Rider{{ID: "r1"}}},
				planner.Result{Moves: []planner.Move{{Rider: "r1", To: planner.Point{Y: step.metres}}}}))
			if len(mail) != step.told {
				t.Fatalf("after step %d the rider has %v", i, mail)
			}
		}
		if !strings.Contains(mail[0], `"code":"move"`) || !strings.Contains(mail[0], `"to":{"lat":17.73,"lon":83.3}`) {
			t.Errorf("the advice is %s", mail[0])
		}
	})
}

func TestOldOffersArePruned(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.hire("r1", north(300))
		for _, order := range []string{"old", "recent"} {
			r.place(order, ordersvc.Import{})
			r.reply(r.await("r1", soon), accepted)
			r.move(order, "cancel")
			r.stop()
			time.Sleep(4 * 24 * time.Hour)
			r.start()
		}
		r.pass(time.Second)
		r.expect("old", "", "r1")
		r.expect("recent", "r1 accepted", "r1")
	})
}

func TestADispatcherThatHasLostItsLeaseOffersNothing(t *testing.T) {
	r := embeddedRig(t)
	r.hire("r1", north(300))
	r.place("o1", ordersvc.Import{})
	ctx, done := context.WithCancel(t.Context())
	lease.Hold(ctx, r.DB, "region", func(ctx context.Context, l lease.Lease) {
		defer done()
		err := r.DB.Write(ctx, func(tx database.Tx) error {
			_, err := tx.ExecContext(ctx, `UPDATE leases SET term = term + 1`)
			return err
		})
		if err = errors.Join(err, r.Step(ctx, l)); !errors.Is(err, lease.ErrLost) {
			t.Errorf("the round ended with %v", err)
		}
	})
	r.expect("o1", "", "")
}
