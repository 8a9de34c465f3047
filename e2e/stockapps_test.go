package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tiffin/internal/need"
)

func init() {
	riders := []string{theRider, "rider r2", "rider c1", "rider k1", "rider backend"}
	moreRights = append(moreRights, right{"POST /v1/owntracks", "", "", 200, riders})
	for _, route := range []string{"GET /v1/osmand", "POST /v1/osmand", "GET /v1/osmand/{token}", "POST /v1/osmand/{token}"} {
		moreRights = append(moreRights, right{route, "", nil, 401, anyone}) // they read no header: see TestAStockAppIsTurnedAway...
	}
}

// An appCall is a request in which TOKEN, SECONDS, MILLIS, ISO and PLAIN stand for the credential and the fix's time.
type appCall struct{ method, path, contentType, body string }

const formType, jsonType = "application/x-www-form-urlencoded; charset=UTF-8", "application/json"

func traccar7(query string) appCall  { return appCall{"POST", "/v1/osmand/TOKEN?" + query, "", ""} }
func traccar9(body string) appCall   { return appCall{"POST", "/v1/osmand/TOKEN", jsonType, body} }
func traccar10(body string) appCall  { return appCall{"POST", "/v1/osmand/TOKEN", formType, body} }
func osmAndGet(query string) appCall { return appCall{"GET", "/v1/osmand/TOKEN?" + query, "", ""} }
func ownTracks(body string) appCall  { return appCall{"POST", "/v1/owntracks", jsonType, body} }

func filled(text, credential string, ts int64) string {
	when := time.UnixMilli(ts).UTC()
	return strings.NewReplacer("TOKEN", credential, "SECONDS", strconv.FormatInt(ts/1000, 10), "MILLIS", strconv.FormatInt(ts, 10),
		"ISO", when.Format("2006-01-02T15:04:05.000Z"), "PLAIN", url.QueryEscape(when.Format(time.DateTime)),
		"INDIAN", when.In(time.FixedZone("", 19800)).Format(time.RFC3339)).Replace(text)
}

func (n *node) fromApp(c appCall, credential string, ts int64) answer {
	n.t.Helper()
	req, err := http.NewRequest(c.method, "http://"+n.http+filled(c.path, credential, ts), strings.NewReader(filled(c.body, credential, ts)))
	must(n.t, err)
	if req.Header.Set("Content-Type", c.contentType); c.path == "/v1/owntracks" {
		req.SetBasicAuth("some:body", credential)
		req.Header.Set("X-Limit-U", "r2")
	}
	resp, err := web.Do(req)
	must(n.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(n.t, err)
	return answer{resp.StatusCode, resp.Header, body}
}

// delivers checks for the answer after which an app goes on to its next message.
func (n *node) delivers(c appCall, credential string, ts int64) {
	n.t.Helper()
	if a := n.fromApp(c, credential, ts); a.status != http.StatusOK || c.path == "/v1/owntracks" && string(bytes.TrimSpace(a.body)) != "[]" {
		n.t.Errorf("%.200v got %d %s", c, a.status, a.body)
	}
}

const (
	here         = "lat=17.7201&lon=83.3012"
	ownTracksFix = `{"_type":"location","tst":SECONDS,"created_at":1798912801,"lat":17.7201,"lon":83.3012,"acc":7,"vel":22,"cog":90,"tid":"42"}`
	traccar9Fix  = `{"device_id":"r42","location":{"timestamp":"ISO","coords":{"latitude":17.7201,"longitude":83.3012,"accuracy":6.5,"speed":6.2,"heading":-1,"altitude":21},
		"is_moving":true,"odometer":0,"event":"","battery":{"level":0.81,"is_charging":false},"activity":{"type":"on_bicycle"},"extras":{},
		"_":"&id=r42&lat=17.7201&lon=83.3012&timestamp=ISO&"}}`
)

// measures is a fix's accuracy, speed and bearing, with - for each that is unknown.
func (f fix) measures() string {
	known := func(v *float64) string {
		if v == nil {
			return "-"
		}
		return fmt.Sprint(math.Round(*v*100) / 100)
	}
	var acc *float64
	if f.Acc != 0 {
		acc = &f.Acc
	}
	return known(acc) + " " + known(f.Speed) + " " + known(f.Bearing)
}

// notFixes are what OwnTracks also sends, by the end of their topic.
var notFixes = [][2]string{
	{"", `{"_type":"lwt","tst":SECONDS}`},
	{"/event", `{"_type":"transition","tst":SECONDS,"lat":17.7201,"lon":83.3012,"acc":7,"event":"enter"}`},
	{"/waypoint", `{"_type":"waypoint","tst":SECONDS,"lat":17.7201,"lon":83.3012,"rad":50}`},
	{"/waypoints", `{"_type":"waypoints","waypoints":[{"_type":"location","tst":SECONDS,"lat":17.7201,"lon":83.3012}]}`},
	{"/status", `{"_type":"status","android":{"wifi":1}}`},
	{"/info", `{"_type":"card","name":"r42"}`},
	{"/cmd", `{"_type":"cmd","action":"reportLocation"}`},
	{"/step", `{"_type":"steps","steps":12}`},
	{"/beacon", `{"_type":"beacon","tst":SECONDS,"acc":1}`},
	{"/dump", `{"_type":"dump"}`},
	{"/request", `{"_type":"request","request":"tours"}`},
	{"", ""},
	{"", `{"_type":"location","tst":SECONDS,"lat":17.72`},
	{"", `{"_type":"location","lat":17.7201,"lon":83.3012}`},
	{"", `{"_type":"location","tst":SECONDS,"lat":0,"lon":0}`},
	{"", `{"_type":"encrypted","data":"c2VjcmV0"}`},
}

func TestEachRequestOfAStockAppIsReadInItsUnitsAndAnsweredSoThatItsQueueMoves(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.watchers.startShift("r1")
		credential, ts := d.watchers.enroll("r1").Credential, ago(time.Hour)/1000*1000
		nothing := []appCall{
			traccar10("id=r42&timestamp=SECONDS&batt=81"), traccar10("id=r42&notificationToken=abc"), traccar10(""), traccar10("%zz;&=\xff"),
			traccar10("lat=0&lon=0"), traccar10("lat=NaN&lon=x"), traccar10(here + "&timestamp=yesterday"), traccar10(here + "&timestamp=1000000000"),
			traccar9("{"), traccar9("{}"), traccar9(`{"location":[]}`), traccar9(`{"a":"` + strings.Repeat("a", 1<<20)),
			traccar10("lat=17.7201&" + strings.Repeat("a", 64<<10-len("lat=17.7201&&lon=83")) + "&lon=83.3012"),
			osmAndGet(here + "&valid=false"), ownTracks(`{"_type":"location","image":"` + strings.Repeat("A", 9<<20) + `"}`),
		}
		for _, message := range notFixes {
			nothing = append(nothing, ownTracks(message[1]))
		}
		for _, c := range nothing {
			d.riders.delivers(c, credential, ts)
		}
		if why := d.watchers.call(agent, "GET", "/v1/riders/r1/diagnosis", nil).body; !bytes.Contains(why, []byte("clear the encryption key")) {
			t.Errorf("the diagnosis is %s", why)
		}
		fixes := []struct {
			appCall
			millis   int64
			measures string
		}{
			{traccar7("id=r42&timestamp=SECONDS&" + here + "&speed=12.05&bearing=90.0&altitude=21.0&accuracy=0.0&batt=81.0"), 0, "- 6.2 90"},
			{traccar7("id=r42&timestamp=SECONDS&" + here + "&speed=0.0&bearing=0.0&accuracy=30.0&charge=true&alarm=sos"), 0, "30 - -"},
			{traccar9(traccar9Fix), 250, "6.5 6.2 -"},
			{traccar9(strings.NewReplacer(`6.2,"heading":-1`, `-1,"heading":0`, `"extras":{}`, `"extras":{"heartbeat":true}`).Replace(traccar9Fix)), 0, "6.5 - 0"},
			{traccar10("id=r42&" + here + "&timestamp=SECONDS&accuracy=6.5&altitude=21.0&speed=12.05&bearing=90.0&batt=81&charge=false"), 0, "6.5 6.2 90"},
			{traccar10("id=r42&" + here + "&timestamp=SECONDS&speed=0.0"), 0, "- 0 -"},
			{appCall{"POST", "/v1/osmand/TOKEN?timestamp=SECONDS", formType, here}, 0, "- - -"},
			{appCall{"POST", "/v1/osmand", formType, "id=TOKEN&timestamp=SECONDS&" + here}, 0, "- - -"},
			{appCall{"POST", "/v1/osmand", jsonType, strings.Replace(traccar9Fix, "r42", "TOKEN", 1)}, 0, "6.5 6.2 -"},
			{appCall{"POST", "/v1/osmand?id=TOKEN", jsonType, traccar9Fix}, 0, "6.5 6.2 -"},
			{appCall{"GET", "/v1/osmand?deviceid=TOKEN&location=17.7201,83.3012&heading=45&timestamp=MILLIS", "", ""}, 125, "- - 45"},
			{osmAndGet(here + "&timestamp=ISO&valid=true"), 500, "- - -"},
			{osmAndGet(here + "&timestamp=INDIAN"), 0, "- - -"},
			{osmAndGet(here + "&timestamp=PLAIN"), 0, "- - -"},
			{ownTracks(ownTracksFix), 0, "7 6.11 90"},
			{ownTracks(`{"_type":"location","tst":SECONDS,"lat":17.7201,"lon":83.3012,"topic":"owntracks/r2/phone","SSID":"home","t":"u","image":"` +
				base64.StdEncoding.EncodeToString(make([]byte, 2<<20)) + `"}`), 0, "- - -"},
		}
		for i, c := range fixes {
			for range 2 { // a standing phone repeats itself
				d.riders.delivers(c.appCall, credential, ts+int64(i+1)*5000+c.millis)
			}
		}
		before := ago(0)
		d.riders.delivers(osmAndGet(here), token("rider", "r1"), 0)
		history := d.watchers.awaitHistory("r1", len(fixes)+1)
		if last := history[len(history)-1]; len(history) != len(fixes)+1 || last.TS < before || last.TS > ago(0) {
			t.Fatalf("history holds %s", encode(history))
		}
		for i, c := range fixes {
			if got := history[i]; !got.is(fix{TS: ts + int64(i+1)*5000 + c.millis, Lat: 17.7201, Lon: 83.3012}) || got.measures() != c.measures || got.Verdict != "live" {
				t.Errorf("%.200v became %s", c.appCall, encode(got))
			}
		}
	})
}

var oneOfEachApp = []appCall{traccar7(here + "&timestamp=SECONDS"), traccar9(traccar9Fix), traccar10(here + "&timestamp=SECONDS"), ownTracks(ownTracksFix)}

func TestAStockAppIsTurnedAwayOnlyForItsCredential(t *testing.T) {
	t.Parallel()
	n := serve(t)
	offShift := n.enroll("r1").Credential
	for _, c := range oneOfEachApp {
		n.delivers(c, offShift, ago(0))
		for _, bad := range []string{"x", "tfd1_x", tokenFor("rider", "r1", -time.Minute)} {
			n.fromApp(c, bad, ago(0)).refusal(t, http.StatusUnauthorized, "unauthorized")
		}
		for _, other := range []string{token("customer", "r1"), agent, service} {
			n.fromApp(c, other, ago(0)).refusal(t, http.StatusForbidden, "forbidden")
		}
	}
	if h, metrics := n.history("r1"), n.call(service, "GET", "/metrics", nil).body; len(h) > 0 || bytes.Contains(metrics, []byte("eyJ")) {
		t.Errorf("history holds %v, and the metrics are %s", h, metrics)
	}
}

func TestAStockAppsBacklogIsNeverThrottled(t *testing.T) {
	t.Parallel()
	n := serve(t, "--max-rate", "1")
	n.startShift("r1")
	credential, now := n.enroll("r1").Credential, ago(0)/1000*1000
	for i := range int64(720) {
		n.delivers(oneOfEachApp[i%4], credential, now-(719-i)*5000)
	}
	if h, r := n.history("r1"), n.rider("r1"); len(h) != 720 || r.Position.TS != now {
		t.Errorf("history holds %d fixes, and the position is %+v", len(h), r.Position)
	}
}

func TestWhileTheDatabaseIsAwayADeviceIsToldToTryAgain(t *testing.T) {
	t.Parallel()
	postgres := need.Postgres(t)
	n := serve(t, "--postgres", postgres.URL)
	n.startShift("r1")
	credential, ts := n.enroll("r1").Credential, ago(0)/1000*1000
	postgres.Kill(t)
	for _, c := range oneOfEachApp {
		n.fromApp(c, credential, ts).refusal(t, http.StatusServiceUnavailable, "unavailable")
	}
	if code := n.knock(4, credential); code != 3 {
		t.Errorf("CONNACK %d", code)
	}
	postgres.Start(t)
	for _, c := range oneOfEachApp {
		eventually(t, "the fix is taken", func() bool { return n.fromApp(c, credential, ts).status == http.StatusOK })
	}
	if h := n.history("r1"); len(h) != 1 {
		t.Errorf("history holds %v", h)
	}
}

func TestOwnTracksWorksOverMQTTWithItsDefaults(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		const topic = "owntracks/r2/phone" // the rider is the credential's, whatever this says
		d.watchers.startShift("r1")
		d.watchers.startShift("r2")
		d.watchers.importOrder("o1", "c1", "r1")
		credential, ts := d.watchers.enroll("r1").Credential, ago(time.Minute)/1000*1000
		customer, friend := d.watchers.watch(token("customer", "c1"), "orders/o1"), d.riders.connect(token("rider", "r2"))
		friend.subscribe("owntracks/+/+", topic)
		for version := byte(3); version <= 5; version++ {
			c := d.riders.dial(version)
			const willAndNoCleanSession = 0xcc
			if code := c.logIn(build(pConnect, c.protocol(), []byte{willAndNoCleanSession}, u16(3600), c.properties(), str("r2"+strings.Repeat("0F", 16)),
				c.properties(), str(topic), str(`{"_type":"lwt"}`), str("r2"), str(credential))); code != 0 {
				t.Fatalf("CONNACK %#x", code)
			}
			if codes := c.subscribe("owntracks/+/+", "owntracks/+/+/event", "owntracks/+/+/info", "owntracks/+/+/status", topic+"/cmd"); bytes.IndexByte(codes, 0) >= 0 {
				t.Errorf("SUBACK %x", codes)
			}
			ts += 5000
			overTheLimit := [2]string{"", `{"_type":"location","image":"` + strings.Repeat("A", 1<<20) + `"}`}
			for _, message := range append(slices.Clip(notFixes), overTheLimit, [2]string{"", ownTracksFix}, [2]string{"", ownTracksFix}) {
				retained := c.message(topic+message[0], 1, filled(message[1], "", ts))
				retained.head |= 1
				c.send(retained)
				if ack := c.await(pPuback).body; len(ack) > 2 && ack[2] != 0 {
					t.Errorf("%.200s got PUBACK %q", message, ack)
				}
			}
			customer.sees(fix{TS: ts})
			c.conn.Close()
		}
		friend.hearsNothing("another rider")
		if h := d.watchers.awaitHistory("r1", 3); len(h) != 3 || h[2].TS != ts || h[2].measures() != "7 6.11 90" || len(d.watchers.history("r2")) > 0 {
			t.Errorf("history holds %s", encode(h))
		}
		for _, other := range []string{token("customer", "r1"), agent, service} {
			if code := d.riders.connect(other).publish("owntracks/r1/phone", filled(ownTracksFix, "", ago(0))); code != rcNotAuthorized {
				t.Errorf("someone who is no rider got PUBACK %#x", code)
			}
		}
	})
}

func TestARetainedFixDoesNotComeBackAfterARestart(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.startShift("r1")
	n.importOrder("o1", "c1", "r1")
	phone, newest := n.connectAs(4, n.enroll("r1").Credential, "r1"), ago(0)/1000*1000
	retained := phone.message("owntracks/r1/phone", 1, filled(ownTracksFix, "", newest-5000))
	retained.head |= 1
	phone.send(retained)
	phone.await(pPuback)
	phone.publish("owntracks/r1/phone", filled(ownTracksFix, "", newest))
	n.stop()
	n.start()
	if seen := n.watch(token("customer", "c1"), "orders/o1").sees(fix{TS: newest}); len(seen) != 2 || len(n.history("r1")) != 2 {
		t.Errorf("the customer saw %+v, and history holds %+v", seen, n.history("r1"))
	}
}
