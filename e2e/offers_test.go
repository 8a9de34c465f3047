package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func init() {
	moreRights = append(moreRights,
		right{"GET /v1/riders/{id}/offers", "", nil, 200, []string{theRider, anAgent, theBackend}},
		right{"GET /v1/orders/{id}/dispatch", "", nil, 200, staff},
		// There is no such offer. Who may answer a real one is tested below.
		right{"POST /v1/offers/{id}/accept", "", nil, 404, []string{theRider, theBackend}},
		right{"POST /v1/offers/{id}/decline", "", nil, 404, []string{theRider, theBackend}},
	)
}

// brisk makes rounds quick, and leaves a slow machine time to answer.
var brisk = []string{"--dispatch-every", "50ms", "--offer-for", "1m"}

type stop struct {
	Type, Order string
	Lat, Lon    float64
}

type offer struct {
	ID        string
	Orders    []string
	ExpiresAt int64 `json:"expires_at"`
	SetOffAt  int64 `json:"set_off_at"`
	PickupAt  int64 `json:"pickup_at"`
	Stops     []stop
}

type account struct {
	Snag   string
	Offers []struct {
		ID, Rider, From, Outcome, Why string
		Orders                        []string
		MadeAt                        int64 `json:"made_at"`
		ClosedAt                      int64 `json:"closed_at"`
		Candidates                    []struct {
			Rider  string
			Score  float64
			Chosen bool
		}
	}
}

// story is each offer as "rider outcome".
func (a account) story() string {
	var steps []string
	for _, o := range a.Offers {
		steps = append(steps, o.Rider+" "+o.Outcome)
	}
	return strings.Join(steps, ", ")
}

func (n *node) account(order string) account {
	n.t.Helper()
	return decode[account](n.t, n.call(agent, "GET", "/v1/orders/"+order+"/dispatch", nil).body)
}

func (n *node) offers(rider string) []offer {
	n.t.Helper()
	return decode[struct{ Offers []offer }](n.t, n.call(token("rider", rider), "GET", "/v1/riders/"+rider+"/offers", nil).body).Offers
}

func (n *node) awaitOffer(rider string) offer {
	n.t.Helper()
	var open []offer
	eventually(n.t, rider+" has an offer", func() bool { open = n.offers(rider); return len(open) > 0 })
	return open[0]
}

func (n *node) reply(rider string, o offer, verb string) answer {
	return n.try(token("rider", rider), "POST", "/v1/offers/"+o.ID+"/"+verb, nil)
}

// take waits for an offer, and accepts it.
func (n *node) take(rider string) offer {
	n.t.Helper()
	o := n.awaitOffer(rider)
	n.call(token("rider", rider), "POST", "/v1/offers/"+o.ID+"/accept", nil)
	return o
}

func (n *node) riderOf(id string) string {
	n.t.Helper()
	return decode[order](n.t, n.call(agent, "GET", "/v1/orders/"+id, nil).body).Rider
}

// standBy puts a rider some way north of the usual pickup. Their clock is ahead, so they stay fresh for a whole test.
func (n *node) standBy(rider string, metres float64) {
	n.t.Helper()
	n.startShift(rider)
	n.post(rider, at(-100*time.Second, 17.71+metres/111_195))
}

// mail waits for the next message of a type in an inbox.
func (c *client) mail(kind string) []byte {
	c.t.Helper()
	for {
		var p packet
		if len(c.unread) > 0 {
			p, c.unread = c.unread[0], c.unread[1:]
		} else {
			p = c.await(pPublish)
		}
		if i := bytes.Index(p.body, []byte(`{"type":"`)); bytes.HasPrefix(p.body[i:], []byte(`{"type":"`+kind+`"`)) {
			return p.body[i:]
		}
	}
}

func (n *node) inbox(rider string) *client {
	n.t.Helper()
	return n.watch(token("rider", rider), "riders/"+rider+"/inbox")
}

func TestAnOrderGoesToTheNearestRiderWhoAccepts(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.standBy("near", 300)
		d.riders.standBy("far", 9000)
		d.riders.startShift("stale")
		d.riders.post("stale", at(time.Minute, 17.71))
		here, there := d.riders.inbox("near"), d.watchers.inbox("near")
		body := orderBody("secret-customer", "")
		body["dropoff"] = object{"lat": 17.726234, "lon": 83.300321}
		d.riders.call(service, "PUT", "/v1/orders/o1", body)

		text := here.mail("offer")
		first := decode[offer](t, text)
		if left := time.Until(time.UnixMilli(first.ExpiresAt)); left > time.Minute || left < time.Minute-patience || bytes.Contains(text, []byte("secret-customer")) ||
			!slices.Equal(first.Orders, []string{"o1"}) || !slices.Equal(first.Stops, []stop{{"pickup", "o1", 17.71, 83.3}, {"dropoff", "o1", 17.725, 83.3}}) {
			t.Fatalf("the offer is %s", text)
		}
		if other, later := there.mail("offer"), d.watchers.inbox("near").mail("offer"); !bytes.Equal(other, text) || !bytes.Equal(later, text) {
			t.Fatalf("another node was sent %s, and a later subscription %s", other, later)
		}
		d.watchers.try(token("rider", "near"), "GET", "/v1/orders/o1", nil).refusal(t, http.StatusNotFound, "not_found")
		d.watchers.reply("far", first, "accept").refusal(t, http.StatusNotFound, "not_found")
		for _, role := range []string{"agent", "customer", "restaurant"} {
			d.watchers.try(token(role, "near"), "POST", "/v1/offers/"+first.ID+"/accept", nil).refusal(t, http.StatusForbidden, "forbidden")
		}
		if a, again := d.watchers.reply("near", first, "decline"), d.riders.reply("near", first, "decline"); a.status != 200 || !bytes.Equal(a.body, again.body) {
			t.Fatalf("declining gave %s, and then %s", a.body, again.body)
		}
		d.riders.reply("near", first, "accept").refusal(t, http.StatusConflict, "declined")

		second := d.watchers.awaitOffer("far")
		if a, again := d.watchers.reply("far", second, "accept"), d.riders.reply("far", second, "accept"); a.status != 200 || !bytes.Equal(a.body, again.body) {
			t.Fatalf("accepting gave %s, and then %s", a.body, again.body)
		}
		d.riders.reply("far", second, "decline").refusal(t, http.StatusConflict, "accepted")
		if o := decode[order](t, d.riders.call(token("rider", "far"), "GET", "/v1/orders/o1", nil).body); o.Rider != "far" || o.Version != 2 {
			t.Errorf("the order is %+v", o)
		}
		if trip := decode[struct{ Stops []stop }](t, d.riders.inbox("far").mail("trip")); len(trip.Stops) != 2 || trip.Stops[1] != (stop{"dropoff", "o1", 17.726234, 83.300321}) {
			t.Errorf("the trip is %+v", trip)
		}
		a := d.watchers.account("o1")
		if a.story() != "near declined, far accepted" {
			t.Fatalf("the account is %+v", a)
		}
		for _, o := range a.Offers {
			if o.Why == "" || len(o.Candidates) == 0 || o.Candidates[0].Rider != o.Rider || !o.Candidates[0].Chosen || strings.Contains(fmt.Sprint(o), "stale") {
				t.Errorf("an offer is explained as %+v", o)
			}
		}
	}, brisk...)
}

func TestAnOfferIsWithdrawnWhenItIsOvertaken(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		for _, c := range []struct {
			rider    string
			overtake func(order string)
		}{
			{"cancelled", func(order string) { d.riders.move(agent, order, object{"id": "e", "type": "cancel"}) }},
			{"assigned", func(order string) { d.riders.move(agent, order, object{"id": "e", "type": "assign", "rider": "other"}) }},
			{"given-work", func(string) { d.riders.importOrder("by-hand", "c1", "given-work") }},
			{"gone-home", func(string) { d.riders.call(service, "PUT", "/v1/riders/gone-home/shift", object{"on": false}) }},
		} {
			order := "for-" + c.rider
			d.riders.standBy(c.rider, 300)
			inbox := d.watchers.inbox(c.rider)
			d.riders.importOrder(order, "c1", "")
			o := decode[offer](t, inbox.mail("offer"))
			if c.overtake(order); len(d.watchers.offers(c.rider)) > 0 {
				t.Errorf("%s still has the offer", c.rider)
			}
			d.watchers.reply(c.rider, o, "accept").refusal(t, http.StatusConflict, "withdrawn")
			if notice := decode[struct{ Code, Offer string }](t, inbox.mail("notice")); notice.Code != "offer_withdrawn" || notice.Offer != o.ID {
				t.Errorf("%s was told %+v", c.rider, notice)
			}
			d.riders.try(agent, "POST", "/v1/orders/"+order+"/events", object{"id": "end", "type": "cancel"})
			d.riders.call(service, "PUT", "/v1/riders/"+c.rider+"/shift", object{"on": false})
		}
	}, brisk...)
}

func TestALoneRiderWhoMissesAnOfferIsAskedAgainAndAnAgentIsTold(t *testing.T) {
	t.Parallel()
	n := serve(t, "--dispatch-every", "50ms", "--offer-for", "500ms")
	told := func(what string) {
		eventually(t, "an agent is told: "+what, func() bool { return bytes.Contains(n.call(agent, "GET", "/v1/attention", nil).body, []byte(what)) })
	}
	n.standBy("too-far", 16_000)
	n.importOrder("o1", "c1", "")
	told("No rider within 15 km")
	n.startShift("r1")
	inbox := n.inbox("r1")
	n.standBy("r1", 300)
	missed := decode[offer](t, inbox.mail("offer"))
	if notice := inbox.mail("notice"); !bytes.Contains(notice, []byte("offer_expired")) {
		t.Errorf("the rider was told %s", notice)
	}
	n.reply("r1", missed, "accept").refusal(t, http.StatusConflict, "expired")
	told("has let it go")
	for n.reply("r1", decode[offer](t, inbox.mail("offer")), "accept").status != http.StatusOK {
		t.Log("too slow, so there will be another")
	}
	if a := n.account("o1"); n.riderOf("o1") != "r1" || a.Snag != "" || strings.Contains(a.story(), "too-far") {
		t.Errorf("the account is %+v", a)
	}
}

func TestARiderIsSentJustInTimeForTheFood(t *testing.T) {
	t.Parallel()
	n := serve(t, brisk...)
	n.standBy("r1", 1778)
	n.standBy("r2", -1778)
	ride := n.ride(17.71+1778.0/111_195, 83.3, 17.71, 83.3)
	if ride.Round(10*time.Second) != 6*time.Minute {
		t.Fatalf("the ride takes %v", ride)
	}
	// Nobody waits out the 18 minutes: the second order is as the first will be when ten and a half have all but passed.
	ready := map[string]time.Time{"cooking": time.Now().Add(18 * time.Minute), "nearly": time.Now().Add(7*time.Minute + 32*time.Second)}
	for _, id := range []string{"cooking", "nearly"} {
		body := orderBody("c1", "")
		body["ready_at"], body["restaurant"] = ready[id].UnixMilli(), id
		n.call(service, "PUT", "/v1/orders/"+id, body)
	}
	eventually(t, "the second is offered", func() bool { return len(n.account("nearly").Offers) > 0 })
	made := n.account("nearly").Offers[0]
	o := n.take(made.Rider)
	for when, leaves := range map[string]int64{"at once": made.MadeAt, "when told to": o.SetOffAt} {
		if wait := ready["nearly"].Sub(time.UnixMilli(leaves).Add(ride)); wait < 0 || wait >= 2*time.Minute {
			t.Errorf("a rider who leaves %s waits %v at the counter", when, wait)
		}
	}
	if story := n.account("cooking").story(); story != "" {
		t.Errorf("food that needs 18 minutes is on offer already: %s", story)
	}
}

func (n *node) ride(fromLat, fromLon, toLat, toLon float64) time.Duration {
	n.t.Helper()
	route := n.call(agent, "GET", fmt.Sprintf("/v1/route?from=%f,%f&to=%f,%f", fromLat, fromLon, toLat, toLon), nil)
	return time.Duration(decode[struct {
		Seconds float64 `json:"duration_s"`
	}](n.t, route.body).Seconds * float64(time.Second))
}

func TestARiderWhoLeavesLosesTheOrderBeforePickupAndIsReportedAfter(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.startShift("fades")
		d.riders.importOrder("o1", "c1", "")
		eventually(t, "the first rider accepts", func() bool {
			d.riders.post("fades", at(28*time.Second, 17.71)) // fresh for 2 s more
			open := d.riders.offers("fades")
			return len(open) > 0 && d.riders.reply("fades", open[0], "accept").status == http.StatusOK
		})
		d.riders.standBy("quits", 500)
		d.watchers.take("quits")
		d.riders.standBy("stays", 900)
		d.riders.call(service, "PUT", "/v1/riders/quits/shift", object{"on": false})
		d.watchers.take("stays")
		if a := d.riders.account("o1"); a.story() != "fades accepted, quits accepted, stays accepted" || a.Offers[1].From != "fades" || len(d.riders.rider("fades").Orders) > 0 {
			t.Errorf("the account is %+v", a)
		}
		d.riders.move(token("rider", "stays"), "o1", object{"id": "e", "type": "pickup"})
		d.riders.call(service, "PUT", "/v1/riders/stays/shift", object{"on": false})
		if lists := d.watchers.call(agent, "GET", "/v1/attention", nil).body; !bytes.Contains(lists, []byte("has the food, and has gone off shift")) {
			t.Errorf("agents are shown %s", lists)
		}
	}, append(brisk, "--silent-after", "1s")...)
}

func TestWithRoadsARiderAcrossTheRiverIsNoLongerNearest(t *testing.T) {
	t.Parallel()
	for nearest, flags := range map[string][]string{"across": nil, "along": {"--osm", riverside(t)}} {
		n := serve(t, append(flags, brisk...)...)
		for id, place := range map[string][2]float64{"across": {17.721, 83.30}, "along": {17.72, 83.31}} { // 111 m, and 1,059 m
			n.startShift(id)
			n.post(id, fix{TS: ago(-time.Minute), Lat: place[0], Lon: place[1]})
		}
		body := orderBody("c1", "")
		body["pickup"], body["dropoff"] = object{"lat": 17.72, "lon": 83.30}, object{"lat": 17.72, "lon": 83.315}
		n.call(service, "PUT", "/v1/orders/o1", body)
		eventually(t, "it is offered", func() bool { return len(n.account("o1").Offers) > 0 })
		if o := n.account("o1").Offers[0]; o.Rider != nearest || len(o.Candidates) != 2 {
			t.Errorf("with the flags %v, the offer is %+v", flags, o)
		}
	}
}
