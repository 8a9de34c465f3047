package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"tiffin/mobile-sdk-go/tiffinpb"
)

// A judged fix is what a phone sends, and the code of the result that it must get.
type judged struct {
	fix
	want string
	text string // sent in place of the fix, if not ""
}

type verdictCase struct {
	name     string
	shifts   []object // after these calls; without them, on shift for days
	messages [][]judged
}

func singly(fixes ...judged) [][]judged   { return slices.Collect(slices.Chunk(fixes, 1)) }
func together(fixes ...judged) [][]judged { return [][]judged{fixes} }

func verdictCases() []verdictCase {
	const (
		s, m, h, day = 1000, 60_000, 3_600_000, 86_400_000
		tooFast      = "suspect too_fast"
		offShift     = "refused off_shift"
	)
	now := ago(0)
	f := func(when int64, lat float64, want string) judged {
		return judged{TS: now + when, Lat: lat, Lon: 83.30, Acc: 8, want: want}
	}
	text := func(text, want string) judged { return judged{text: text, want: want} }
	shift := func(on bool, when int64) object { return object{"on": on, "at": now + when} }

	wrongStart := []judged{f(-60*s, 19, "live"), f(-50*s, 17.72, tooFast), f(-45*s, 17.7203, tooFast)}
	for i := range int64(8) {
		wrongStart = append(wrongStart, f(-40*s+i*5*s, 17.7206+0.0003*float64(i), "live"))
	}
	var hour, standing []judged
	for i := range int64(720) {
		hour = append(hour, f((i-719)*5*s, 17.72+0.0001*float64(i), "live"))
	}
	for i := range int64(120) {
		scattered := fix{TS: now + (i-119)*5*s, Lat: 17.72 + 0.00013*math.Sin(float64(i*i)), Lon: 83.30, Acc: 20, Speed: new(0.0)}
		standing = append(standing, judged{fix: scattered, want: "live"})
	}
	spikyBacklog := []judged{
		f(-10*m, 17.72, "late"), f(-10*m+5*s, 17.8, tooFast), f(-10*m+10*s, 17.7202, "late"), f(-10*m+15*s, 17.8, tooFast),
		f(-10*m+20*s, 17.7204, "late"), f(-10*m+25*s, 17.8, tooFast), f(-10*m+30*s, 17.7206, "late"),
	}
	newestFirst := slices.Clone(spikyBacklog)
	slices.Reverse(newestFirst)
	position := singly(f(0, 17.73, "live"))

	return []verdictCase{
		{name: "a wrong first fix does not lock the rider out", messages: singly(wrongStart...)},
		{name: "nor does it within one message", messages: together(wrongStart...)},
		{name: "one far fix amid good ones is suspect", messages: singly(f(-10*s, 17.72, "live"), f(-5*s, 19, tooFast), f(0, 17.7203, "live"))},
		{name: "a cell tower's fix is suspect at any speed", messages: singly(
			f(-2*m, 17.72, "live"), judged{TS: now - m, Lat: 17.726, Lon: 83.30, Acc: 2200, want: "suspect too_coarse"}, f(0, 17.7202, "live"),
		)},
		{name: "no signal is refused and is no witness", messages: singly(
			judged{TS: now - 10*s, Acc: 5, want: "refused no_signal"}, f(0, 17.72, "live"),
		)},
		{name: "a future date does not freeze the marker", messages: singly(f(5*365*day, 17.72, "refused future"), f(0, 17.7201, "live"))},
		{name: "a clock a little ahead holds the marker only until then", messages: singly(
			f(90*s, 17.72, "live"), f(0, 17.7201, "late"), f(91*s, 17.7202, "live"),
		)},
		{name: "seconds are refused by name", messages: singly(f(now/1000-now, 17.72, "refused seconds"), f(0, 17.72, "live"))},
		{name: "a backlog does not rewind the marker", messages: singly(f(0, 17.73, "live"), f(-10*m, 17.72, "late"), f(-5*m, 17.725, "late"))},
		{name: "an hour's backlog is all stored", messages: singly(hour...)},
		{name: "the same fix again is kept once", messages: append(
			together(f(-5*s, 17.72, "live"), f(-5*s, 17.72, "duplicate")), singly(f(-5*s, 17.72, "duplicate"), f(0, 17.72, "live"))...,
		)},
		{name: "of two places at one time the first stands", messages: singly(
			f(-5*s, 17.72, "live"), f(-5*s, 17.7201, "duplicate"), f(0, 17.7203, "live"),
		)},
		{name: "the first stands even when long forgotten", messages: append(together(hour...), []judged{f(-719*5*s, 17.7201, "late")})},
		{name: "standing still is live", messages: singly(standing...)},
		{name: "beyond what an index can hold is refused", messages: together(
			f(-2*s, 17.72, "live"), f(-s, 86, "refused off_the_map"), f(0, 17.72, "live"),
		)},
		{name: "an array may come in any order", messages: together(
			f(-5*s, 17.7203, "live"), f(0, 17.7204, "live"), f(-10*s, 19, tooFast), f(-20*s, 17.72, "live"), f(-15*s, 17.7201, "live"),
		)},
		{name: "bad fixes cost the good ones nothing", messages: together(
			text(`{"ts":"now","lat":17.72,"lon":83.3}`, "refused not_a_fix"), f(-5*s, 17.72, "live"), text(`[7]`, "refused not_a_fix"),
			text(`null`, "refused no_time"), text(`{"ts":1,"lat":17.72}`, "refused no_place"), text(`{"lat":1e999}`, "refused not_a_fix"), f(0, 17.72, "live"),
		)},
		{name: "spikes inside a backlog are suspect", messages: slices.Concat(position, together(spikyBacklog...))},
		{name: "and in one sent fix by fix", messages: slices.Concat(position, singly(spikyBacklog...))},
		{name: "and in one sent newest first", messages: slices.Concat(position, singly(newestFirst...))},
		{name: "a shift has two minutes' grace at each end", shifts: []object{shift(true, -10*m), shift(false, -5*m)}, messages: singly(
			f(-12*m-1, 17.72, offShift), f(-12*m, 17.72, "live"), f(-3*m, 17.72, "live"), f(-3*m+1, 17.72, offShift), f(0, 17.72, offShift),
		)},
		{
			name: "a backlog from an earlier shift is kept, but not the break", shifts: []object{shift(true, -5*h), shift(false, -3*h), shift(true, -h)},
			messages: singly(f(0, 17.72, "live"), f(-4*h, 17.72, "late"), f(-2*h, 17.72, offShift)),
		},
		{
			name: "a shift under way can be backdated", shifts: []object{{"on": true}, shift(true, -h), {"on": true}},
			messages: singly(f(-2*h, 17.72, offShift), f(-h, 17.72, "live"), f(0, 17.72, "live")),
		},
		{name: "a backlog reaches back seven days", shifts: []object{shift(true, -7*day+h)}, messages: singly(
			f(-7*day-1, 17.72, "refused too_old"), f(-7*day+h, 17.72, "live"), f(0, 17.72, "live"),
		)},
	}
}

func judgedPayload(message []judged) string {
	var texts []string
	for _, j := range message {
		texts = append(texts, cmp.Or(j.text, string(encode(j.fix))))
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return "[" + strings.Join(texts, ",") + "]"
}

func judgeOverHTTP(t *testing.T, n *node, rider string, messages [][]judged) {
	for _, message := range messages {
		results := n.post(rider, judgedPayload(message))
		if !slices.EqualFunc(results, message, func(r result, j judged) bool { return r.code() == j.want }) {
			t.Fatalf("%+v got %+v", message, results)
		}
	}
}

// A PUBACK gives no verdicts, only the message's first reason. A repeat comes on a new connection, as a resend does.
func judgeOverMQTT(t *testing.T, n *node, rider string, messages [][]judged) {
	var phone *client
	for _, message := range messages {
		if phone == nil || message[0].want == "duplicate" {
			phone = n.connect(token("rider", rider))
		}
		var reason string
		for _, j := range slices.Backward(message) {
			if _, code, ok := strings.Cut(j.want, " "); ok {
				reason = code
			}
		}
		phone.send(phone.message("riders/"+rider+"/fix", 1, judgedPayload(message)))
		ack := append(phone.await(pPuback).body, 0)[2:]
		if ack[0] != 0 || bytes.Contains(ack, []byte(reason+": ")) != (reason != "") {
			t.Fatalf("%+v got PUBACK %q", message, ack)
		}
	}
}

func (c verdictCase) check(t *testing.T, d deployment, id string, send func(*testing.T, *node, string, [][]judged)) {
	if c.shifts == nil {
		d.watchers.startShift(id)
	}
	for _, change := range c.shifts {
		d.watchers.call(token("rider", id), "PUT", "/v1/riders/"+id+"/shift", change)
	}
	d.riders.importOrder(id, "c1", id)
	customer := d.watchers.watch(token("customer", "c1"), "orders/"+id)
	customer.next()
	send(t, d.riders, id, c.messages)

	kept := slices.DeleteFunc(slices.Concat(c.messages...), func(j judged) bool { return j.want == "duplicate" || strings.HasPrefix(j.want, "refused") })
	slices.SortStableFunc(kept, func(a, b judged) int { return cmp.Compare(a.TS, b.TS) })
	kept = slices.CompactFunc(kept, func(a, b judged) bool { return a.TS == b.TS })
	history := d.watchers.awaitHistory(id, len(kept))
	if !slices.EqualFunc(history, kept, func(f fix, j judged) bool { return f.is(j.fix) && f.code() == j.want }) {
		t.Fatalf("history is %+v", history)
	}
	live := slices.DeleteFunc(kept, func(j judged) bool { return j.want != "live" })
	position := live[len(live)-1].fix
	d.watchers.awaitPosition(id, position)
	for _, u := range append(customer.until(func(u update) bool { return u.TS == position.TS }), customer.rest()...) {
		i := slices.IndexFunc(live, func(j judged) bool { return j.is(u.fix) })
		if i < 0 {
			t.Fatalf("the customer saw %+v, which is not live, or not newer than the last", u.fix)
		}
		live = live[i+1:]
	}
}

func TestEachFixGetsItsVerdictOverHTTPAndMQTT(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		for i, c := range verdictCases() {
			d.subcase(t, c.name+"/HTTP", func(t *testing.T, d deployment) { c.check(t, d, fmt.Sprint("h", i), judgeOverHTTP) })
			d.subcase(t, c.name+"/MQTT", func(t *testing.T, d deployment) { c.check(t, d, fmt.Sprint("m", i), judgeOverMQTT) })
		}
	})
}

func TestOddMessagesDoNoHarm(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.subcase(t, "an unknown speed or bearing is never shown", func(t *testing.T, d deployment) {
			d.riders.startShift("ios")
			d.riders.importOrder("o1", "c1", "ios")
			phone, customer := d.riders.connect(token("rider", "ios")), d.watchers.watch(token("customer", "c1"), "orders/o1")
			customer.next()
			var shown []fix
			for i, members := range []string{`,"speed":-1,"bearing":-1`, `,"speed":null,"bearing":null`, `,"battery":{"speed":3}`} {
				f := at(time.Duration(3-i)*time.Second, 17.72)
				phone.publish("riders/ios/fix", fmt.Sprintf(`{"ts":%d,"lat":17.72,"lon":83.3,"acc":8%s}`, f.TS, members))
				shown = append(shown, customer.next().fix, *d.watchers.awaitPosition("ios", f).Position)
			}
			for _, f := range append(shown, d.watchers.awaitHistory("ios", 3)...) {
				if f.Acc != 8 || f.Speed != nil || f.Bearing != nil {
					t.Errorf("shown as %s", encode(f))
				}
			}
		})
		d.subcase(t, "an unusable message is acknowledged and jams nothing", func(_ *testing.T, d deployment) {
			d.riders.startShift("jam")
			for _, version := range []byte{3, 4, 5} {
				phone := d.riders.dial(version)
				phone.logIn(phone.hello(token("rider", "jam"), "phone", 0))
				for _, payload := range []string{``, `{"_type":"dump"}`, `[]`, `[{"ts":`, "\xff\x00", strings.Repeat("[", 100_000)} {
					phone.publish("riders/jam/fix", payload)
				}
				f := at(time.Duration(5-version)*time.Second, 17.72)
				phone.publish("riders/jam/fix", f)
				d.watchers.awaitPosition("jam", f)
			}
		})
		d.subcase(t, "one rider off the map costs the others nothing", func(_ *testing.T, d deployment) {
			backend, fixes := d.riders.connect(service), []fix{at(0, 17.72), at(0, 86), at(0, 85.05112878), at(0, -85.05112878)}
			for i := range fixes {
				d.riders.startShift(fmt.Sprint("fleet", i))
			}
			for i, f := range fixes {
				backend.send(backend.message(fmt.Sprintf("riders/fleet%d/fix", i), 1, f))
			}
			for i, f := range fixes {
				if backend.await(pPuback); f.Lat != 86 {
					d.watchers.awaitPosition(fmt.Sprint("fleet", i), f)
				}
			}
		})
		d.subcase(t, "a message that can't be read is a problem over HTTP", func(t *testing.T, d deployment) {
			post := func(body string) answer { return d.riders.try(service, "POST", "/v1/riders/r1/fixes", body) }
			post(``).refusal(t, http.StatusBadRequest, "malformed")
			post(`[{"ts":`).refusal(t, http.StatusBadRequest, "malformed")
			post("["+strings.Repeat("{},", 50_000)+"{}]").refusal(t, http.StatusRequestEntityTooLarge, "too_large")
			post(strings.Repeat(" ", 8<<20)+"{}").refusal(t, http.StatusRequestEntityTooLarge, "too_large")
			if a := post(`[]`); strings.TrimSpace(string(a.body)) != `{"results":[]}` {
				t.Errorf("an empty array got %d %s", a.status, a.body)
			}
		})
		d.subcase(t, "a fix starts no shift, and is taken once one covers it", func(t *testing.T, d deployment) {
			f := at(time.Hour, 17.72)
			judgeOverHTTP(t, d.riders, "new", singly(judged{fix: f, want: "refused off_shift"}))
			d.watchers.try(agent, "GET", "/v1/riders/new", nil).refusal(t, http.StatusNotFound, "not_found")
			d.watchers.startShift("new")
			judgeOverHTTP(t, d.riders, "new", singly(judged{fix: f, want: "live"}))
		})
		d.subcase(t, "a shift's time must make sense", func(t *testing.T, d deployment) {
			set := func(body object) answer { return d.riders.try(service, "PUT", "/v1/riders/r2/shift", body) }
			for _, when := range []int64{ago(8 * 24 * time.Hour), ago(-time.Hour), ago(0) / 1000, -1} {
				set(object{"on": true, "at": when}).refusal(t, http.StatusUnprocessableEntity, "invalid")
			}
			set(object{}).refusal(t, http.StatusUnprocessableEntity, "invalid")
			set(object{"on": true})
			set(object{"on": false, "at": ago(time.Hour)}).refusal(t, http.StatusConflict, "stale")
		})
	})
}

func TestAnOldPositionNeverReturnsAsCurrent(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.startShift("r1")
		d.riders.importOrder("o1", "c1", "r1")
		phone, old, last := d.riders.connect(token("rider", "r1")), at(6*time.Hour, 17.70), at(5*time.Minute, 17.72)
		retained := phone.message("riders/r1/fix", 1, old)
		retained.head |= 1
		phone.send(retained)
		phone.await(pPuback)
		phone.publish("riders/r1/fix", last)
		d.watchers.awaitPosition("r1", last)
		d.restart()

		customer := d.watchers.watch(token("customer", "c1"), "orders/o1")
		if customer.next(); !customer.next().is(last) {
			t.Error("the snapshot's position is not the last fix")
		}
		judgeOverHTTP(t, d.riders, "r1", singly(judged{fix: last, want: "duplicate"}))
		if history := d.watchers.awaitHistory("r1", 2); !slices.EqualFunc(history, []fix{old, last}, fix.is) {
			t.Errorf("history is %+v", history)
		}
		judgeOverHTTP(t, d.riders, "r1", singly(judged{fix: at(0, 19), want: "suspect too_fast"}))
	})
}

func TestProtobufFixesAreJudgedAsJSONOnesAre(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	start := ago(time.Minute)
	payload, err := proto.Marshal(&tiffinpb.Fixes{
		Version: 1, Ts: []int64{start, 4000, 4000, 3_600_000}, Lat: []int64{17_720_001, 200, 1e6, -1e6}, Lon: []int64{83_300_000, -7, 0, 0},
		Acc: []uint32{81, 0, 81, 81}, Speed: []uint32{53, 1, 0, 0},
	})
	must(t, err)
	n.connect(token("rider", "r1")).publish("riders/r1/fix", payload)
	if h := n.history("r1"); len(h) != 3 || string(encode(h[:2])) != string(encode([]fix{
		{TS: start, Lat: 17.720001, Lon: 83.3, Acc: 8, Speed: new(5.2), Verdict: "live"},
		{TS: start + 4000, Lat: 17.720201, Lon: 83.299993, Speed: new(0.0), Verdict: "live"},
	})) || h[2].code() != "suspect too_fast" {
		t.Errorf("history holds %s", encode(h))
	}
	if r := n.post("r1", payload); len(r) != 4 || r[0].code() != "duplicate" || r[3].code() != "refused future" {
		t.Errorf("the same over HTTP got %+v", r)
	}
	n.try(token("rider", "r1"), "POST", "/v1/riders/r1/fixes", payload[:len(payload)-1]).refusal(t, http.StatusBadRequest, "malformed")
}
