package dispatch

import (
	"fmt"
	"testing"
	"time"

	"tiffin/ordersvc"
)

func TestABacklogInTheNextTownDoesNotKeepIdleRidersFromTheirOwn(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.hire("swamped", north(16_000))
		r.place("by-hand", ordersvc.Import{Rider: "swamped", Pickup: north(16_000)})
		for i := range 6 {
			r.place(fmt.Sprint("backlog", i), ordersvc.Import{Pickup: north(16_000), Dropoff: north(15_500)})
		}
		r.pass(soon)
		r.stop()
		time.Sleep(2 * time.Hour)
		r.hire("idle", north(800))
		r.place("o1", ordersvc.Import{Dropoff: north(-4000)})
		r.start()
		r.await("idle", soon)
		r.expect("o1", "idle open", "")
	})
}

func TestAnOrderDoesNotWaitForEverForARiderWhoIsHeldUpAtACounter(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.hire("held-up", kitchen)
		r.hire("far", north(5000))
		r.place("slow-kitchen", ordersvc.Import{Restaurant: "k1", Dropoff: north(300)})
		r.reply(r.await("held-up", soon), accepted)
		r.place("o1", ordersvc.Import{Pickup: north(400)})
		r.pass(time.Minute)
		r.expect("o1", "", "") // that rider would be there first
		r.await("far", 5*time.Minute)
	})
}
