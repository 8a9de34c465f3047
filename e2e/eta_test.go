package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"tiffin/internal/need"
)

func init() {
	moreRights = append(moreRights,
		right{"GET /v1/orders/{id}/route", "", nil, 204, orderParties},
		right{"GET /v1/riders/{id}/route", "", nil, 200, staff},
	)
}

type progress struct {
	Version    int64
	ETA        int64
	PromisedAt int64 `json:"promised_at"`
	Near       string
}

func (n *node) progress(id string) progress {
	n.t.Helper()
	return decode[progress](n.t, n.call(service, "GET", "/v1/orders/"+id, nil).body)
}

// watchProgress is watch, for a test that wants estimates and arrivals too.
func (n *node) watchProgress(token, topic string) *client {
	c := n.connect(token)
	c.wantsProgress = true
	c.subscribe(topic)
	return c
}

func TestThePromiseStaysWhileTheEstimateFollowsTheRider(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.startShift("r1")
		body := orderBody("c1", "r1")
		for _, absurd := range []int64{time.Now().UnixMicro(), math.MaxInt64} {
			body["ready_at"] = absurd
			if a := d.riders.try(service, "PUT", "/v1/orders/o1", body); a.status != http.StatusUnprocessableEntity {
				t.Fatalf("food that is ready at %d was answered %d %s", absurd, a.status, a.body)
			}
		}
		body["ready_at"] = ago(-10 * time.Minute)
		first := decode[progress](t, d.riders.call(service, "PUT", "/v1/orders/o1", body).body)
		if first.ETA < ago(-15*time.Minute) || first.ETA > ago(-30*time.Minute) || first.PromisedAt <= first.ETA {
			t.Fatalf("2 km from food that is due in 10 minutes: %+v", first)
		}
		c := d.watchers.watchProgress(token("customer", "c1"), "orders/o1")
		if state := c.next(); state.ETA == 0 {
			t.Errorf("a subscription starts with %+v", state)
		}
		d.riders.post("r1", at(time.Second, 17.5)) // 23 km away
		c.until(func(u update) bool { return u.Type == "eta" && u.ETA > first.ETA+30*60_000 })
		again := decode[progress](t, d.watchers.call(service, "PUT", "/v1/orders/o1", body).body)
		if again.PromisedAt != first.PromisedAt || again.ETA < first.ETA+30*60_000 || again.Version != 1 {
			t.Errorf("it was %+v, and is %+v", first, again)
		}
		d.riders.move(service, "o1", object{"id": "e", "type": "cancel", "version": 1})
		if last := d.watchers.progress("o1"); last.ETA != 0 || last.PromisedAt != first.PromisedAt {
			t.Errorf("a cancelled order is %+v", last)
		}
	})
}

func TestEachArrivalIsToldOnce(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		for _, id := range []string{"r1", "r2"} {
			d.riders.startShift(id)
		}
		body := orderBody("c1", "r1")
		body["dropoff"] = object{"lat": 17.712, "lon": 83.30} // 220 m from the counter
		o := decode[order](t, d.riders.call(service, "PUT", "/v1/orders/o1", body).body)
		c := d.watchers.watchProgress(o.key(), "orders/o1")
		var told []string
		ts := ago(-time.Minute) // ahead, so that the fixes stay fresh on a slow machine
		goTo := func(rider string, lat float64) {
			ts += 10_000
			d.riders.post(rider, fix{TS: ts, Lat: lat, Lon: 83.30, Acc: 8})
		}
		arrives := func() {
			updates := c.until(func(u update) bool { return u.Type == "arrival" })
			told = append(told, updates[len(updates)-1].Near)
		}
		goTo("r1", 17.71)
		arrives()
		goTo("r1", 17.712) // at the door, without the food
		goTo("r1", 17.71)
		if p := d.watchers.progress("o1"); p.Near != "pickup" || p.Version != 1 {
			t.Errorf("at the counter, the order is %+v", p)
		}
		d.riders.move(agent, "o1", object{"id": "1", "type": "assign", "rider": "r2", "version": 1})
		if p := d.watchers.progress("o1"); p.Near != "" {
			t.Errorf("the new rider has not come, and the order is %+v", p)
		}
		goTo("r2", 17.71)
		arrives()
		d.riders.move(service, "o1", object{"id": "2", "type": "pickup"})
		goTo("r2", 17.712)
		arrives()
		last := d.riders.move(service, "o1", object{"id": "3", "type": "deliver"})
		if slices.ContainsFunc(c.reaches(last), func(u update) bool { return u.Type == "arrival" }) || fmt.Sprint(told) != "[pickup pickup dropoff]" {
			t.Errorf("the customer was told %v, or more", told)
		}
		timeline := decode[struct{ Events []struct{ Type string } }](t, d.watchers.call(agent, "GET", "/v1/orders/o1/events", nil).body)
		if got := fmt.Sprint(timeline.Events); got != "[{import} {near_pickup} {assign} {near_pickup} {pickup} {near_dropoff} {deliver}]" {
			t.Errorf("the timeline is %s", got)
		}
	})
}

func TestAQuickKitchenIsLearnedAndRemembered(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		body, count := orderBody("c1", "r1"), 0
		body["dropoff"] = object{"lat": 17.7101, "lon": 83.30}
		place := func(n *node) (id string, minutes float64) {
			count++
			id = fmt.Sprint("o", count)
			return id, float64(decode[progress](t, n.call(service, "PUT", "/v1/orders/"+id, body).body).ETA-ago(0)) / 60_000
		}
		quote := func() float64 {
			id, minutes := place(d.watchers)
			d.watchers.move(service, id, object{"id": "e", "type": "cancel"})
			return minutes
		}
		before := quote()
		for range 5 {
			id, _ := place(d.riders)
			d.riders.move(service, id, object{"id": "1", "type": "ready"})
			d.riders.move(service, id, object{"id": "2", "type": "pickup"})
			d.riders.move(service, id, object{"id": "3", "type": "deliver", "at": ago(-100 * time.Second)})
		}
		eventually(t, "the estimate has fallen by 6 minutes", func() bool { return quote() < before-6 })
		if d.restart(); quote() >= before-6 {
			t.Error("a restart forgot what was learned")
		}
	})
}

func TestAJumpOrASilenceIsAGapAndIsNotPaid(t *testing.T) {
	n := serve(t)
	n.startShift("r1")
	var fixes []fix
	for _, start := range []fix{at(50*time.Minute, 17.70), at(49*time.Minute, 18.70), at(30*time.Minute, 18.71)} {
		for i := range 6 { // 111 m every 10 s
			fixes = append(fixes, fix{TS: start.TS + int64(i)*10_000, Lat: start.Lat + float64(i)/1000, Lon: start.Lon, Acc: 8})
		}
	}
	n.post("r1", fixes)
	ridden := decode[struct {
		Metres float64 `json:"distance_m"`
		Gaps   []object
	}](t, n.call(agent, "GET", "/v1/riders/r1/route", nil).body)
	if math.Abs(ridden.Metres-13*111.2) > 5 || len(ridden.Gaps) != 2 { // the first two fixes after the jump are suspect
		t.Errorf("got %+v", ridden)
	}
}

type directions struct {
	Metres   float64 `json:"distance_m"`
	Geometry struct{ Coordinates [][2]float64 }
}

func apart(a, b fix) float64 {
	return math.Hypot(a.Lat-b.Lat, (a.Lon-b.Lon)*math.Cos(a.Lat*math.Pi/180)) * 111_195
}

// metresOff is how far a fix lies from a line.
func (d directions) metresOff(f fix) float64 {
	least, squeeze := math.Inf(1), math.Cos(f.Lat*math.Pi/180)
	for i, b := range d.Geometry.Coordinates[1:] {
		a := d.Geometry.Coordinates[i]
		x, y, dx, dy := (a[0]-f.Lon)*squeeze, a[1]-f.Lat, (b[0]-a[0])*squeeze, b[1]-a[1]
		share := min(max(-(x*dx+y*dy)/(dx*dx+dy*dy+1e-20), 0), 1)
		least = min(least, math.Hypot(x+share*dx, y+share*dy)*111_195)
	}
	return least
}

func TestWatchersSeeTheRoadAndHistoryKeepsTheFix(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		route := decode[directions](t, d.riders.call(service, "GET", "/v1/route?from=43.7320,7.4170&to=43.7440,7.4330", nil).body)
		line := route.Geometry.Coordinates
		for _, end := range []int{1, len(line) - 1} { // from here on, only the part on roads
			route.Metres -= apart(fix{Lat: line[end][1], Lon: line[end][0]}, fix{Lat: line[end-1][1], Lon: line[end-1][0]})
		}
		route.Geometry.Coordinates = line[1 : len(line)-1]
		body := orderBody("c1", "r1")
		body["pickup"], body["dropoff"] = object{"lat": 43.7320, "lon": 7.4170}, object{"lat": 43.7440, "lon": 7.4330}
		d.riders.startShift("r1")
		o := decode[order](t, d.riders.call(service, "PUT", "/v1/orders/o1", body).body)
		d.riders.move(service, "o1", object{"id": "e", "type": "pickup"})
		c := d.watchers.watch(o.key(), "orders/o1")

		var sent []fix
		random, onRoute, ts := rand.New(rand.NewPCG(1, 2)), 0, ago(110*time.Second)
		ride := func(f fix) fix {
			if len(sent) > 0 {
				ts += int64(apart(f, sent[len(sent)-1]) / 30 * 1000)
			}
			f.TS = ts
			sent = append(sent, f)
			d.riders.post("r1", f)
			seen := c.sees(f)
			return seen[len(seen)-1].fix
		}
		for _, p := range route.Geometry.Coordinates {
			f := fix{Lat: p[1] + 4e-5*random.NormFloat64(), Lon: p[0] + 5e-5*random.NormFloat64(), Acc: 8}
			if len(sent) == 0 || apart(f, sent[len(sent)-1]) > 25 {
				if route.metresOff(ride(f)) < 0.1 {
					onRoute++
				}
			}
		}
		if onRoute < len(sent)*3/4 {
			t.Errorf("%d of %d positions were on the route", onRoute, len(sent))
		}
		if history := d.watchers.awaitHistory("r1", len(sent)); !slices.EqualFunc(history, sent, fix.is) {
			t.Error("history does not hold the fixes as they were sent")
		}
		ridden := decode[object](t, d.watchers.call(agent, "GET", "/v1/riders/r1/route", nil).body)
		if metres := ridden["distance_m"].(float64); math.Abs(metres/route.Metres-1) > 0.05 {
			t.Errorf("a ride of %.0f m is paid as %.0f m", route.Metres, metres)
		}

		ahead := decode[directions](t, d.watchers.call(o.key(), "GET", "/v1/orders/o1/route", nil).body).Geometry.Coordinates
		if at := d.watchers.rider("r1").Position; ahead[0] != [2]float64{at.Lon, at.Lat} || ahead[len(ahead)-1] != line[len(line)-1] {
			t.Errorf("from %+v, the way ahead is %v", at, ahead)
		}
		// The second order's customer must not be shown the way to the first one's door.
		body["dropoff"] = object{"lat": 43.7390, "lon": 7.4270}
		second := decode[order](t, d.riders.call(service, "PUT", "/v1/orders/o2", body).body)
		d.riders.move(service, "o2", object{"id": "e", "type": "pickup"})
		expect := func(key, path string, status int) {
			t.Helper()
			if a := d.watchers.try(key, "GET", path, nil); a.status != status {
				t.Errorf("%s answered %d %.100s, not %d", path, a.status, a.body, status)
			}
		}
		expect(second.key(), "/v1/orders/o2/route", http.StatusNoContent)
		expect(second.key(), "/v1/orders/o1/route", http.StatusNotFound)
		expect(o.key(), "/v1/orders/o1", http.StatusUnauthorized)

		if atSea := (fix{Lat: 43.7420, Lon: 7.4400, Acc: 8}); ride(atSea).Lon != atSea.Lon {
			t.Error("a rider who is far from any road was moved")
		}
		d.riders.move(service, "o1", object{"id": "f", "type": "deliver"})
		expect(o.key(), "/v1/orders/o1/route", http.StatusNoContent)
	}, "--osm", need.Dataset(t, "osm/monaco*.osm.pbf")[0])
}
