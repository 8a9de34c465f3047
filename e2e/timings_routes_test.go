package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
)

// A request is a row of the table of routes. Its name is a route, with any query, and after a comma any remark.
type request struct {
	name string
	// subject makes what the request is about, and returns what stands for {id} and the like, between spaces.
	subject func(key string) string
	body    any    // in it and in the query, KEY is the sample's key, ID its subject and NOW the time
	caller  string // the backend, if empty
	samples int    // 21, if 0
}

var placeholder = regexp.MustCompile(`{\w+}`)

func (f *firm) trialOf(r request) trial {
	return trial{r.name, cmp.Or(r.samples, 21), func(key string) func() {
		subject := key
		if r.subject != nil {
			subject = r.subject(key)
		}
		now := fmt.Sprint(ago(0))
		fill := strings.NewReplacer("KEY", key, `"ID"`, `"`+subject+`"`, "=ID", "="+subject, `"NOW"`, now, "NOW", now, "HERE", "lat=30.73&lon=76.77",
			`"TODAY"`, fmt.Sprint(ago(12*time.Hour)), "TODAY", fmt.Sprint(ago(12*time.Hour))).Replace
		call, _, _ := strings.Cut(r.name, ", ")
		method, path, _ := strings.Cut(fill(call), " ")
		for id := range strings.FieldsSeq(subject) { // after fill, as a random id may hold one of its words
			path = strings.Replace(path, cmp.Or(placeholder.FindString(path), "{}"), id, 1)
		}
		header := http.Header{"Authorization": {"Bearer " + tokenOfCaller(fill(cmp.Or(r.caller, theBackend)))}, "Idempotency-Key": {key}}
		body := fill(string(encode(r.body)))
		return func() {
			if a := f.tryWith(header, method, path, body); a.status/100 != 2 {
				f.t.Fatalf("%s: %d %s", r.name, a.status, a.body)
			}
		}
	}}
}

func (f *firm) requests() []request {
	is := func(id string) func(string) string { return func(string) string { return id } }
	var (
		rider     = func(key string) string { f.stand(key, key); return key }
		withPast  = func(key string) string { f.startShift(key); f.post(key, rideTo(key, fixesARider)); return key }
		device    = func(key string) string { return key + " " + f.enroll(key).ID }
		app       = func(key string) string { f.startShift(key); return f.enroll(key).Credential }
		quote     = func(key string) string { return f.quote(key, "k1") }
		carried   = func(key string) string { return f.sell(key, "k1", key, "accept", "pickup") }
		delivered = func(key string) string { return f.sell(key, "k1", key, "accept", "pickup", "deliver") }
		failure   = func(key string) string { return f.failures[len(f.failures)-1-int(keyNumber(key)%21)].ID }
		sold      = is(delivered(fmt.Sprint("sold", f.size)))
		open      = is(carried(fmt.Sprint("open", f.size)))
		fix       = object{"ts": "NOW", "lat": 30.73, "lon": 76.77}
		menu      = []byte("id,name,price\n")
	)
	for i := range 50 * f.size {
		menu = fmt.Appendf(menu, "%d,Thali %[1]d,99.50\n", i)
	}
	f.failures = decode[struct{ Failures []struct{ ID string } }](f.t, f.call(service, "GET", "/v1/webhooks/failures", nil).body).Failures
	const osmAnd, buyer = "lat=30.73&lon=76.77&timestamp=NOW", "customer KEY"
	return []request{
		{name: "GET /v1/riders?HERE"},
		{name: "GET /v1/riders/{id}", subject: is("r1")},
		{name: "GET /v1/riders/{id}/diagnosis", subject: is("r1")},
		{name: "GET /v1/riders/{id}/history, audited", subject: is("r1"), caller: anAgent},
		{name: "GET /v1/riders/{id}/history", subject: is("r1")},
		{name: "GET /v1/riders/{id}/route", subject: is("r1")},
		{name: "GET /v1/riders/{id}/offers", subject: is("r1")},
		{name: "GET /v1/riders/{id}/devices", subject: is("r1")},
		{name: "GET /v1/route?from=30.70,76.73&to=30.76,76.80"},
		{name: "GET /v1/orders?customer=c1"},
		{name: "GET /v1/orders?restaurant=k2"},
		{name: "GET /v1/orders/{id}", subject: sold},
		{name: "GET /v1/orders/{id}/events", subject: sold},
		{name: "GET /v1/orders/{id}/payment", subject: sold},
		{name: "GET /v1/orders/{id}/dispatch", subject: sold},
		{name: "GET /v1/orders/{id}/cancellation", subject: open},
		{name: "GET /v1/orders/{id}/route", subject: is("o1")},
		{name: "GET /v1/restaurants?HERE"},
		{name: "GET /v1/restaurants?HERE&q=dosa"},
		{name: "GET /v1/restaurants/{id}", subject: is("k1")},
		{name: "GET /v1/statement?book=customer&holder=c1&from=TODAY"},
		{name: "GET /v1/statement?book=restaurant&holder=k2"},
		{name: "GET /v1/statement?book=restaurant&holder=k2&from=TODAY"},
		{name: "GET /v1/statement?book=restaurant&holder=k2&format=csv, all of it"},
		{name: "GET /v1/statement?book=platform&from=TODAY"},
		{name: "GET /v1/ledger"},
		{name: "GET /v1/ledger/balances?book=restaurant"},
		{name: "GET /v1/ledger/balances?book=rider"},
		{name: "GET /v1/ledger/balances?book=customer"},
		{name: "GET /v1/attention, the first", samples: 1},
		{name: "GET /v1/attention"},
		{name: "GET /v1/search?q=17"},
		{name: "GET /v1/audit"},
		{name: "GET /v1/audit?agent=support&order=ID", subject: sold},
		{name: "GET /v1/switches"},
		{name: "GET /v1/zones"},
		{name: "GET /v1/webhooks/failures"},
		{name: "GET /metrics"},
		{name: "GET /openapi.json"},
		{name: "GET /readyz"},

		{name: "PUT /v1/riders/{id}/shift", body: object{"on": true}},
		{name: "POST /v1/riders/{id}/fixes", subject: withPast, body: fix},
		{name: "POST /v1/owntracks", subject: withPast, body: object{"_type": "location", "tst": ago(0)/1000 + 60, "lat": 30.73, "lon": 76.77}, caller: "rider KEY"},
		{name: "GET /v1/osmand?id=ID&" + osmAnd, subject: app},
		{name: "POST /v1/osmand?id=ID&" + osmAnd, subject: app},
		{name: "GET /v1/osmand/{token}?" + osmAnd, subject: app},
		{name: "POST /v1/osmand/{token}?" + osmAnd, subject: app},
		{name: "POST /v1/riders/{id}/devices"},
		{name: "DELETE /v1/riders/{id}/devices/{device}", subject: device, samples: 3},
		{name: "DELETE /v1/riders/{id}/devices", subject: func(key string) string { device(key); return key }, samples: 3},
		{name: "PUT /v1/restaurants/{id}, 50 or 500 dishes", body: kitchenBody("k", 50*f.size)},
		{name: "PUT /v1/restaurants/{id}/menu, 50 or 500 dishes", subject: is("k50"), body: menu},
		{name: "PUT /v1/restaurants/{id}/menu/{dish}/availability", subject: is("k51 dosa"), body: object{"available": false}},
		{name: "POST /v1/restaurants/{id}/pause", subject: is("k52")},
		{name: "POST /v1/restaurants/{id}/resume", subject: is("k52")},
		{name: "POST /v1/quotes", body: cartAt("k1"), caller: buyer},
		{name: "POST /v1/orders", subject: quote, body: object{"quote": "ID"}, caller: buyer},
		{name: "POST /v1/orders/{id}/events, deliver", subject: carried, body: object{"id": "KEY", "type": "deliver"}},
		{name: "POST /v1/orders/{id}/events, cancel", subject: carried, body: object{"id": "KEY", "type": "cancel"}},
		{name: "POST /v1/orders/{id}/refunds", subject: delivered, body: object{"id": "KEY", "amount": 100}},
		{name: "POST /v1/refunds/find", body: object{"from": "TODAY", "to": "NOW"}},
		{name: "PUT /v1/payouts/{id}", body: object{"book": "restaurant", "holder": "k2", "currency": "INR", "amount": 1}},
		{name: "PUT /v1/payouts/{id}, taken back", body: object{"book": "restaurant", "holder": "k2", "currency": "INR", "amount": -1}},
		{name: "POST /v1/rescues/{id}/quote", subject: f.rescued, body: object{"dropoff": spot("k1", 500)}, caller: "customer buyer"},
		{name: "GET /v1/rescues?" + query(spot("k1", 500)), caller: buyer},
		{name: "POST /v1/offers/{id}/accept", subject: f.offered},
		{name: "POST /v1/offers/{id}/decline", subject: f.offered},
		{name: "PUT /v1/switches/{id}", subject: is("search"), body: object{"on": true}},
		{name: "PUT /v1/zones/{id}/override", subject: is("14-1-1"), body: object{"level": 1, "minutes": 1}},
		{name: "DELETE /v1/zones/{id}/override", subject: is("14-1-1")},
		{name: "PUT /v1/sandbox/faults", body: object{}},
		{name: "POST /v1/webhooks/failures/{id}/resend", subject: failure},
		{name: "PUT /v1/orders/{id}", subject: rider, body: importAt("k3", "KEY")},
		{name: "DELETE /v1/riders/{id}/history", subject: withPast},
		{name: "POST /v1/webhooks/failures/resend, 100 or 1000", samples: 1},
	}
}

func keyNumber(key string) (n int64) {
	_, _ = fmt.Sscanf(key, "t%d", &n)
	return n
}

func query(place object) string { return fmt.Sprintf("lat=%.3f&lon=%.3f", place["lat"], place["lon"]) }

// rescued has food cancelled in a rider's bag, and returns an offer of such food.
func (f *firm) rescued(key string) string {
	f.stand(key, "k1")
	f.move(token("customer", key), f.sell(key, "k1", key, "accept", "pickup"), object{"id": "off", "type": "cancel"})
	return decode[struct{ Rescues []rescue }](f.t, f.call(token("customer", "buyer"), "GET", "/v1/rescues?"+query(spot("k1", 500)), nil).body).Rescues[0].ID
}

// offered returns an offer to a new rider, of an order that is too far out of town for any other.
func (f *firm) offered(key string) string {
	place := object{"lat": 29 - 0.2*float64(keyNumber(key)%100), "lon": 76 + 0.2*float64(keyNumber(key)/100)}
	f.call(service, "PUT", "/v1/orders/"+key, object{"customer": key, "pickup": place, "dropoff": place})
	f.startShift(key)
	f.post(key, object{"ts": ago(0), "lat": place["lat"], "lon": place["lon"]})
	return f.awaitOffer(key).ID
}
