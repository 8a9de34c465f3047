package e2e

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"
)

type nearby struct {
	ID       string
	Distance float64 `json:"distance_m"`
	Position fix
}

// awaitSearch waits until a search finds these riders, in this order.
func (n *node) awaitSearch(query, ids string) (riders []nearby) {
	n.t.Helper()
	eventually(n.t, fmt.Sprintf("%s finds %q", query, ids), func() bool {
		riders = decode[struct{ Riders []nearby }](n.t, n.call(agent, "GET", "/v1/riders?"+query, nil).body).Riders
		var found []string
		for _, r := range riders {
			found = append(found, r.ID)
		}
		return strings.Join(found, " ") == ids
	})
	return riders
}

// lasting is a fix from a clock that runs ahead, so it stays fresh however slowly the test runs.
func lasting(lat, lon float64) fix {
	return fix{TS: ago(-110 * time.Second), Lat: lat, Lon: lon, Acc: 8}
}

func TestASearchFindsFreshRidersNearestFirst(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		const here = "lat=17.72&lon=83.3&radius_m=3000"
		fixes := map[string]fix{
			"near": lasting(17.719, 83.30), "busy": lasting(17.722, 83.30), "east": lasting(17.72, 83.31), "edge": lasting(17.746, 83.30),
			"far": lasting(17.748, 83.30), "home": lasting(17.72, 83.30), "stale": at(31*time.Second, 17.72), "fiji": lasting(-17, 179.999),
		}
		for id, f := range fixes {
			d.riders.startShift(id)
			d.riders.post(id, f)
		}
		d.riders.importOrder("o1", "c1", "busy")
		d.riders.call(service, "PUT", "/v1/riders/home/shift", object{"on": false})

		for i, r := range d.watchers.awaitSearch(here+"&status=on_shift", "near busy east edge") {
			if want := []float64{111.2, 222.4, 1059.2, 2891.1}[i]; math.Abs(r.Distance-want) > 2 || !r.Position.is(fixes[r.ID]) {
				t.Errorf("found %+v, who is %v m away", r, want)
			}
		}
		d.watchers.awaitSearch(here+"&status=free", "near east edge")
		d.watchers.awaitSearch(here+"&limit=2", "near east")
		d.watchers.awaitSearch("lat=17.72&lon=83.3&radius_m=100", "")
		d.watchers.awaitSearch("lat=17.72&lon=83.3&radius_m=20100000", "near east edge far fiji")
		d.watchers.awaitSearch("lat=-17&lon=-179.999&radius_m=500", "fiji")
		for _, query := range []string{"lat=17.72", "lat=91&lon=0", "lat=NaN&lon=0", here + "&limit=0", here + "&status=asleep", "lat=1&lon=1&radius_m=-1"} {
			d.watchers.try(agent, "GET", "/v1/riders?"+query, nil).refusal(t, http.StatusUnprocessableEntity, "invalid")
		}

		// A fix moves a rider, but neither frees them nor puts them back on shift.
		for id, lat := range map[string]float64{"busy": 17.7218, "home": 17.7201} {
			moved := fix{TS: fixes[id].TS + 1000, Lat: lat, Lon: 83.30}
			if d.riders.post(id, moved); d.watchers.awaitPosition(id, moved).Free {
				t.Errorf("a fix freed %s", id)
			}
		}
		unchanged := func() {
			d.watchers.awaitSearch(here+"&status=on_shift", "near busy east edge")
			d.watchers.awaitSearch(here, "near east edge")
		}
		unchanged()
		d.restart()
		unchanged()

		d.riders.move(agent, "o1", object{"id": "1", "type": "assign", "rider": "near"})
		d.watchers.awaitSearch(here, "busy east edge")
		d.riders.move(agent, "o1", object{"id": "2", "type": "cancel"})
		d.riders.startShift("home")
		d.watchers.awaitSearch(here, "home near busy east edge")
	})
}

func TestARiderGoesStaleWhateverTheirSocketSays(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.startShift("r1")
		phone := d.riders.dial(4)
		phone.logIn(phone.hello(token("rider", "r1"), "phone", 3600))
		last := at(29*time.Second, 17.72)
		phone.publish("riders/r1/fix", last)
		eventually(t, "the position is stale", func() bool { return !d.watchers.awaitPosition("r1", last).Fresh })
		d.watchers.awaitSearch("lat=17.72&lon=83.3&status=on_shift", "")
		if got := d.watchers.awaitDiagnosis("r1", "old."); !got.Connected || got.Visible || got.Age < 30_000 {
			t.Errorf("the diagnosis is %+v", got)
		}
	})
}
