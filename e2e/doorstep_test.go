package e2e

import (
	"testing"
	"time"
)

func TestSupportSeesHowFarFromTheDoorADeliveryWasTapped(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		for id, c := range map[string]struct {
			position fix
			tapped   int64
			want     int // metres, or -1
		}{
			"at-the-door":  {at(0, 17.726), 0, 0},
			"far-off":      {at(0, 17.716), 0, 1111},
			"silent":       {at(time.Minute, 17.716), 0, -1},
			"sent-late":    {at(time.Hour, 17.716), ago(time.Hour), 1111},
			"has-moved-on": {at(0, 17.716), ago(time.Hour), -1},
		} {
			d.riders.startShift(id)
			d.riders.importOrder(id, "c1", id)
			d.riders.post(id, c.position)
			d.watchers.awaitPosition(id, c.position)
			d.watchers.move(token("rider", id), id, object{"id": "1", "type": "pickup"})
			d.watchers.move(token("rider", id), id, object{"id": "2", "type": "deliver", "at": c.tapped})
			steps := decode[struct {
				Events []struct {
					FromDoor *int `json:"from_door_m"`
				}
			}](t, d.riders.call(agent, "GET", "/v1/orders/"+id+"/events", nil).body).Events
			got := -1
			if metres := steps[len(steps)-1].FromDoor; metres != nil {
				got = *metres
			}
			if got != c.want {
				t.Errorf("%s: %d m, not %d", id, got, c.want)
			}
		}
	})
}
