package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"tiffin/internal/need"
)

// sample is the value of one series in /metrics, which must be there.
func (n *node) sample(series string) float64 {
	n.t.Helper()
	for line := range strings.Lines(string(n.call(service, "GET", "/metrics", nil).body)) {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			must(n.t, err)
			return value
		}
	}
	n.t.Fatalf("/metrics has no %s", series)
	return 0
}

// problemCode is the code of an answer that must be an RFC 9457 problem.
func problemCode(t *testing.T, a answer) string {
	t.Helper()
	problem := decode[struct {
		Status              int
		Title, Code, Detail string
	}](t, a.body)
	if a.header.Get("Content-Type") != "application/problem+json" || problem.Status != a.status || problem.Title == "" || problem.Detail == "" {
		t.Errorf("not a problem: %d %s %.300s", a.status, a.header.Get("Content-Type"), a.body)
	}
	return problem.Code
}

func TestHealthNeedsNoTokenAndMetricsCountWhatHappens(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.call("", "GET", "/healthz", nil)
	n.startShift("r1")
	n.importOrder("o1", "c1", "r1")
	phone, customer := n.connect(token("rider", "r1")), n.watch(token("customer", "c1"), "orders/o1")
	customer.next()
	customer.subscribe("#")
	phone.publish("riders/r1/fix", at(0, 17.72))
	for series, want := range map[string]float64{
		"tiffin_mqtt_connections": 2, "tiffin_mqtt_subscriptions": 1, "tiffin_positions_sent_total": 1,
		`tiffin_fixes_total{verdict="live"}`: 1, `tiffin_mqtt_denials_total{packet="subscribe"}`: 1,
	} {
		if got := n.sample(series); got != want {
			t.Errorf("%s is %v, not %v", series, got, want)
		}
	}
	phone.send(build(pDisconnect))
	customer.conn.Close()
	eventually(t, "nothing is left of the connections", func() bool {
		return n.sample("tiffin_mqtt_connections")+n.sample("tiffin_mqtt_subscriptions") == 0
	})
	if left := n.sample(`tiffin_mqtt_disconnects_total{reason="client_left"}`); left != 1 {
		t.Errorf("%v clients said goodbye", left)
	}
}

func TestTheDescriptionIsWholeForAllWhoAskAtOnce(t *testing.T) {
	t.Parallel()
	n := serve(t)
	answers := make([]answer, 8)
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() { answers[i] = n.try("", "GET", "/openapi.json", nil) })
	}
	all.Wait()
	for _, a := range answers {
		description := decode[struct {
			OpenAPI    string
			Components struct{ Schemas object }
		}](t, a.body)
		if !strings.HasPrefix(description.OpenAPI, "3.1") {
			t.Fatalf("the description is %.100s", a.body)
		}
		for _, after := range strings.Split(string(a.body), "#/components/schemas/")[1:] {
			if name, _, _ := strings.Cut(after, `"`); description.Components.Schemas[name] == nil {
				t.Fatalf("the schema %s is named but not described", name)
			}
		}
	}
}

func TestABadCallGetsAProblemWithAStableCode(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.importOrder("o1", "c1", "r1")
	const shift, fixes, create, events = "PUT /v1/riders/r1/shift", "POST /v1/riders/r1/fixes", "PUT /v1/orders/o2", "POST /v1/orders/o1/events"
	with := func(key string, value any) object {
		body := orderBody("c1", "r1")
		body[key] = value
		return body
	}
	type badCall struct {
		call string
		body any
		code string
	}
	calls := []badCall{
		{"GET /v2/riders", nil, "no_route"},
		{"DELETE /v1/orders/o1", nil, "method_not_allowed"},
		{"POST /openapi.json", nil, "method_not_allowed"},
		{"GET /v1/orders/nothing", nil, "not_found"},
		{"GET /track/nonsense", nil, "no_route"},
		{shift, object{"on": "yes"}, "invalid"},
		{shift, object{"on": true, "at": 1.5}, "invalid"},
		{shift, object{"on": true, "at": time.Now().Unix()}, "invalid"},
		{shift, `{"on": true, "at": 1e30}`, "invalid"},
		{shift, `{"on": null}`, "invalid"},
		{create, with("customer", "a/b"), "invalid"},
		{create, with("customer", nil), "invalid"},
		{create, with("rider", 7), "invalid"},
		{create, with("pickup", object{"lat": 91, "lon": 0}), "invalid"},
		{create, with("pickup", nil), "invalid"},
		{create, with("dropoff", "home"), "invalid"},
		{"PUT /v1/orders/o1", with("customer", "c2"), "exists"},
		{events, object{"id": "1", "type": "explode"}, "invalid"},
		{events, object{"id": "", "type": "cancel"}, "invalid"},
		{events, object{"id": "2", "type": "assign", "rider": "#"}, "invalid"},
		{events, object{"id": "3", "type": "deliver"}, "not_allowed"},
		{events, object{"id": "4", "type": "cancel", "version": -1}, "stale"},
	}
	for _, call := range []string{shift, fixes, create, events} {
		for _, body := range []string{"", "{", "\xff\x00", `{"on": NaN}`, strings.Repeat("[", 50_000), strings.Repeat(`{"a":`, 50_000)} {
			calls = append(calls, badCall{call, body, "malformed"})
		}
		for _, body := range []string{"null", "7", "[]", "{}", strings.Repeat("[", 5000) + strings.Repeat("]", 5000)} {
			if call != fixes { // which gives each a verdict
				calls = append(calls, badCall{call, body, "invalid"})
			}
		}
	}
	for _, id := range []string{"a%20b", "a%2Fb", "%23", "+", "%00", "%ff", strings.Repeat("x", 129)} {
		for _, path := range []string{"/v1/orders/" + id, "/v1/riders/" + id, "/v1/riders/" + id + "/history", "/v1/riders/" + id + "/diagnosis"} {
			calls = append(calls, badCall{"GET " + path, nil, "invalid"})
		}
	}
	for _, query := range []string{
		"?lon=83", "?lat=NaN&lon=83", "?lat=17&lon=Inf", "?lat=17&lon=83&radius_m=NaN", "?lat=17&lon=83&radius_m=-1", "?lat=1e999&lon=83",
		"?lat=17&lon=83&limit=99999999999999999999", "?lat=17&lon=83&status=asleep",
		"/r1/history?from=NaN", "/r1/history?from=1798900000001&to=1798900000000", "/r1/history?format=xls",
	} {
		calls = append(calls, badCall{"GET /v1/riders" + query, nil, "invalid"})
	}
	for _, c := range calls {
		method, path, _ := strings.Cut(c.call, " ")
		if a := n.try(service, method, path, c.body); a.status/100 != 4 || problemCode(t, a) != c.code {
			t.Errorf("%s with %.60q: %d %.200s; wanted %s", c.call, encode(c.body), a.status, a.body, c.code)
		}
	}

	// These are written by hand, because no HTTP client would send them.
	for _, call := range []string{shift, fixes} {
		for _, c := range []struct{ rest, code string }{
			{"Content-Length: 100\r\n\r\n{", "malformed"},
			{"Transfer-Encoding: chunked\r\n\r\nnot a length\r\n", "malformed"},
			{"Content-Length: 1000000000\r\n\r\n" + strings.Repeat(" ", 9<<20), "too_large"},
		} {
			if a := n.sendRaw(fmt.Sprintf("%s HTTP/1.1\r\nHost: tiffin\r\nAuthorization: Bearer %s\r\n%s", call, service, c.rest)); problemCode(t, a) != c.code {
				t.Errorf("%s with %.60q: %d %s; wanted %s", call, c.rest, a.status, a.body, c.code)
			}
		}
	}
}

// sendRaw sends a request as it is written, and nothing after it.
func (n *node) sendRaw(request string) answer {
	n.t.Helper()
	conn, err := net.DialTimeout("tcp", n.http, patience)
	must(n.t, err)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer conn.Close()
	must(n.t, conn.SetDeadline(time.Now().Add(patience)))
	sending.Go(func() { // the answer may come, and the connection end, before all is sent
		_, _ = io.WriteString(conn, request)
		_ = conn.(*net.TCPConn).CloseWrite()
	})
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(n.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(n.t, err)
	return answer{resp.StatusCode, resp.Header, body}
}

func TestSIGTERMSendsTheAcknowledgementsThatAreDueAndExitsCleanly(t *testing.T) {
	t.Parallel()
	const fixes = 200
	n := serve(t, "--drain-timeout", "10m")
	n.startShift("r1")
	phone, watcher := n.connect(token("rider", "r1")), n.connect(agent)
	n.dial(5) // a stranger does not hold the drain up
	var sent []packet
	for i := range fixes {
		sent = append(sent, phone.message("riders/r1/fix", 1, at(time.Duration(fixes-i)*time.Minute, 17.72)))
	}
	// PINGRESP does not wait for the disk: it shows only that the fixes have been read.
	phone.send(append(sent, build(pPingreq))...)
	acknowledged := 0
	for ; ; acknowledged++ {
		p, err := phone.read(patience)
		if must(t, err); p.head == pPingresp {
			break
		}
	}
	if code := n.stop(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
	watcher.dismissed(rcShuttingDown)
	acknowledged += len(phone.dismissed(rcShuttingDown))
	if n.start(); acknowledged != fixes || len(n.history("r1")) != fixes {
		t.Errorf("of %d fixes, %d were acknowledged and %d kept", fixes, acknowledged, len(n.history("r1")))
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	n := serve(t)
	for says, flags := range map[string][]string{
		"another tiffin is using": {"--data", n.data},
		"--mqtt: listen":          {"--mqtt", n.mqtt},
		"need --tls-cert":         {"--mqtts", need.Address(t)},
		"loading the TLS":         {"--mqtts", need.Address(t), "--tls-cert", "absent.pem", "--tls-key", "absent.pem"},
		"must be https":           {"--jwks-url", "ftp://127.0.0.1/keys"},
		"above 0":                 {"--max-rate", "0"},
	} {
		args := append([]string{"serve", "--data", t.TempDir(), "--mqtt", need.Address(t), "--http", need.Address(t)}, flags...)
		if _, complaint, err := runTiffin(t, secret, args...); err == nil || !bytes.Contains(complaint, []byte(says)) {
			t.Errorf("with %v: %v, %s", flags, err, complaint)
		}
	}
	n.startShift("r1") // the first still has its folder
}
