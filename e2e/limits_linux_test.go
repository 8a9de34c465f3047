//go:build !race

// The race detector's own memory is far over the cap.

package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"tiffin/internal/need"
)

// Every input here is, or says that it is, far over a limit. Held whole, most would be over the cap on memory.
const memoryCap, fileCap = 768 << 20, 400

// capped is a command that runs its arguments with so much memory to write to.
func capped(memory int) []string {
	return []string{"sh", "-c", fmt.Sprintf(`ulimit -d %d && ulimit -n %d && exec "$@"`, memory>>10, fileCap), "sh"}
}

// endless reads as its text, over and over.
type endless string

func (e endless) Read(b []byte) (int, error) {
	n := 0
	for n+len(e) <= len(b) {
		n += copy(b[n:], e)
	}
	return max(n, copy(b, e)), nil
}

var spaces = endless(strings.Repeat(" ", 512))

// pour sends the head and then the rest, for as long as the server takes it, and returns the start of its answer.
func pour(t *testing.T, address, head string, rest io.Reader, read func(*bufio.Reader) string) string {
	conn, err := net.DialTimeout("tcp", address, patience)
	must(t, err)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	sending.Go(func() { _, _ = io.Copy(conn, io.MultiReader(strings.NewReader(head), rest)) })
	return read(bufio.NewReader(conn))
}

func httpAnswer(in *bufio.Reader) string {
	resp, err := http.ReadResponse(in, nil)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, body)
}

func untilClosed(in *bufio.Reader) string {
	all, err := io.ReadAll(in)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "it is still open"
	}
	return strings.ToValidUTF8(string(all), "") + "; closed"
}

func requestHead(call, bearer string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", call, bearer, length)
}

// An excess sends input that is past a limit, and returns what it was told.
type excess struct {
	name string
	send func(t *testing.T) string
	told string // a pattern
}

func TestInputPastALimitIsRefusedWithinACapOnMemoryAndTime(t *testing.T) {
	t.Parallel()
	secure := need.Address(t)
	cert, key := need.Certificate(t)
	n := newNode(t, append([]string{"--connect-timeout", "10m", "--mqtts", secure, "--tls-cert", cert, "--tls-key", key}, sandbox...)...)
	n.under = capped(memoryCap)
	n.start()
	n.openKitchen("k1")
	n.startShift("r1")
	n.importOrder("o1", "c1", "r1")
	phone, watcher := n.connect(token("rider", "r1")), n.watch(token("customer", "c1"), "orders/o1")

	f := at(time.Minute, 17.72)
	for _, table := range [][]excess{n.mqttExcesses(secure), n.httpExcesses(), n.commandExcesses()} {
		for _, e := range table {
			t.Run(e.name, func(t *testing.T) {
				if told := e.send(t); !regexp.MustCompile("(?s)" + e.told).MatchString(told) {
					t.Errorf("it was told %.400q, not %s", told, e.told)
				}
			})
			n.call("", "GET", "/readyz", nil)
		}
		f.TS += 1000
		phone.publish("riders/r1/fix", f)
		watcher.sees(f)
	}
}

func (n *node) mqttExcesses(secure string) []excess {
	const hugePublish, tooLarge = "\x32\xff\xff\xff\x7f\x00\x0driders/r1/fix\x00\x01\x00", "over the size limit.*closed"
	c := &client{version: 5}
	hello := func(role string) string { return string(c.hello(token(role, "r1"), "", 0).bytes()) }
	sends := func(head string) func(*testing.T) string {
		return func(t *testing.T) string { return pour(t, n.mqtt, head, spaces, untilClosed) }
	}
	publishes := func(payload string, properties ...byte) func(*testing.T) string {
		return func(*testing.T) string {
			phone := n.connect(token("rider", "r1"))
			phone.send(phone.message("riders/r1/fix", 1, payload, properties...))
			p, _ := phone.read(patience)
			return string(p.body)
		}
	}
	crowd := func(address string) func(*testing.T) string {
		return func(t *testing.T) string {
			var strangers []*client
			for range 2 * fileCap {
				strangers = append(strangers, (&node{t: t, mqtt: address}).dial(5))
			}
			strangers[0].closed()
			eventually(t, "a rider gets in", func() bool {
				c := (&node{t: t, mqtt: n.mqtt}).dial(5)
				_ = c.write(c.hello(token("rider", "r2"), "", 0))
				connack, err := c.read(patience)
				return err == nil && connack.body[1] == 0
			})
			return "in"
		}
	}
	return []excess{
		{"a CONNECT of 256 MiB", func(t *testing.T) string {
			return sends("\x10\xff\xff\xff\x7f")(t) + n.awaitSeries(`tiffin_mqtt_disconnects_total{reason="too_large"}`)
		}, "closed.*too_large"},
		{"a PUBLISH of 256 MiB", sends(hello("rider") + hugePublish), tooLarge},
		{"a length that never ends", sends(hello("rider") + "\x30\xff\xff\xff\xff\xff"), "malformed.*closed"},
		{"a customer's SUBSCRIBE of a million bytes", sends(hello("customer") + "\x82\xc0\x84\x3d"), tooLarge},
		{"a WebSocket frame that never ends", func(t *testing.T) string {
			return pour(t, n.http, "GET /mqtt HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"+
				"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n\x82\xff\x7f\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x00"+hello("rider")+hugePublish, spaces, untilClosed)
		}, tooLarge},
		{"300,000 filters", func(*testing.T) string {
			desk := n.connect(agent)
			desk.send(build(pSubscribe, u16(1), desk.properties(), make([]byte, 3*300_000)))
			return string(desk.await(pSuback).body[:100])
		}, "the limit is 1000 subscriptions"},
		{"topic alias 65535", publishes("", 0x23, 0xff, 0xff), "topic alias invalid"},
		{"300,000 fixes", publishes("[" + strings.Repeat("{},", 300_000) + "{}]"), "too_many"},
		{"a million fixes in protobuf", publishes("\x08\x01\x12\xc0\x84\x3d" + strings.Repeat("\x02", 1_000_000)), "too_many"},
		{"a fix a million deep", publishes(strings.Repeat("[", 1_000_000)), "not_json"},
		{"one rider's connections", func(t *testing.T) string {
			for {
				c := (&node{t: t, mqtt: n.mqtt}).dial(5)
				c.send(c.hello(token("rider", "greedy"), "", 0))
				if connack := c.await(pConnack); connack.body[1] != 0 {
					return string(connack.body)
				}
			}
		}, "this token has too many connections"},
		{"more strangers than files", crowd(n.mqtt), "^in$"},
		{"more TLS handshakes than files", crowd(secure), "^in$"},
	}
}

func (n *node) awaitSeries(series string) string {
	eventually(n.t, series+" is counted", func() bool { return n.gauge(series) > 0 })
	return series
}

func (n *node) httpExcesses() (table []excess) {
	const fixes, kitchen, menu, terabyte = "POST /v1/riders/r1/fixes", "PUT /v1/restaurants/k1", "PUT /v1/restaurants/k1/menu", 1 << 40
	const named = `{"name":"k","time_zone":"UTC","location":{"lat":1,"lon":1},`
	rider, cook, customer := token("rider", "r1"), token("restaurant", "k1"), token("customer", "c1")
	pours := func(head string, rest io.Reader) func(*testing.T) string {
		return func(t *testing.T) string { return pour(t, n.http, head, rest, httpAnswer) }
	}
	calls := func(bearer, call, body string) func(*testing.T) string {
		return pours(requestHead(call, bearer, len(body)), strings.NewReader(body))
	}
	list := func(element string, count int) string {
		return "[" + strings.Repeat(element+",", count) + element + "]"
	}

	description := decode[struct {
		Paths map[string]map[string]struct{ RequestBody, Security any }
	}](n.t, n.call("", "GET", "/openapi.json", nil).body)
	for path, methods := range description.Paths {
		for method, operation := range methods {
			if operation.RequestBody != nil && operation.Security != nil {
				call := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x")
				table = append(table, excess{"a terabyte to " + call, pours(requestHead(call, service, terabyte), spaces), "^413 .*too large"})
			}
		}
	}
	if len(table) == 0 {
		n.t.Error("the description has no route with a body")
	}
	return append(table, []excess{
		{"an address that never ends", pours("GET /", endless("x")), "^431 "},
		{"headers that never end", pours("GET / HTTP/1.1\r\n", endless("A: b\r\n")), "^431 "},
		{"chunks that never end", pours(fixes+" HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer "+rider+"\r\nTransfer-Encoding: chunked\r\n\r\nfffffffffff\r\n", spaces), "^413 "},
		{"a terabyte with no token", pours(requestHead(fixes, "", terabyte), spaces), "^401 "},
		{"a terabyte from OwnTracks", pours(requestHead("POST /v1/owntracks", rider, terabyte), spaces), "^200 "},
		{"a terabyte from Traccar Client", pours(requestHead("POST /v1/osmand/"+rider, "", terabyte), spaces), "^200 .*refused"},
		{"a terabyte from the payment provider", pours(requestHead("POST /v1/payments/webhook", "", terabyte), spaces), "^400 .*over 256 KiB"},
		{"a gzip bomb", func(t *testing.T) string {
			bomb := append([]byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00"), deflateBomb()...)
			head := strings.Replace(requestHead(fixes, rider, len(bomb)), "\r\n", "\r\nContent-Encoding: gzip\r\n", 1)
			return pour(t, n.http, head, bytes.NewReader(bomb), httpAnswer)
		}, "^400 .*not_json"},
		{"two million fixes", calls(rider, fixes, list("{}", 2_000_000)), "^413 .*too_many"},
		{"fixes eight million deep", calls(rider, fixes, strings.Repeat("[", 8_000_000)), "^400 .*not_json"},
		{"JSON 90,000 deep", calls(cook, kitchen, strings.Repeat("[", 90_000)), "^400 .*depth"},
		{"a million dishes", calls(cook, kitchen, `{"menu":`+list("{}", 1_300_000)+"}"), "^413 .*over 100000 values"},
		{"20,000 dishes", calls(service, kitchen, named+`"menu":`+list(`{"id":"a","name":"a","price":1}`, 20_000)+"}"), "^422 .*5000"},
		{"20,000 corners", calls(service, kitchen, named+`"area":{"polygon":`+list(`{"lat":1,"lon":1}`, 20_000)+"}}"), "^422 .*1000"},
		{"20,000 opening hours", calls(service, kitchen, named+`"hours":`+list(`{"opens":"09:00","closes":"10:00"}`, 20_000)+"}"), "^422 .*at most 50"},
		{"a dish's name of 4 MB", calls(cook, menu, "name,price\n"+strings.Repeat("x", 4_000_000)+",1"), "^422 .*line 2.*over 1 MiB"},
		{"a million rows of CSV", calls(cook, menu, "name,price\n"+strings.Repeat("a,1\n", 1_000_000)), "^422 .*at most 5000 dishes"},
		{"four million columns of CSV", calls(cook, menu, "name,price\n"+strings.Repeat(",", 4_000_000)+"x"), "^422 .*line 2.*over 1 MiB"},
		{"40,000 items in a cart", calls(customer, "POST /v1/quotes", `{"items":`+list("{}", 40_000)+"}"), "^422 "},
		{"a billion of one dish", calls(customer, "POST /v1/quotes", `{"restaurant":"k1","dropoff":{"lat":17.72,"lon":83.3},"items":[{"id":"a","quantity":1000000000}]}`), "^422 .*500"},
		{"an event's id of a million bytes", calls(customer, "POST /v1/orders/o1/events", `{"type":"cancel","id":"`+strings.Repeat("x", 1_000_000)+`"}`), "^422 .*128"},
		{"an id of 60,000 bytes", calls(agent, "GET /v1/orders/"+strings.Repeat("x", 60_000), ""), "^422 .*128"},
		{"a billion riders", calls(agent, "GET /v1/riders?lat=1&lon=1&limit=1000000000", ""), "^422 .*10000"},
		{"a billion restaurants", calls(customer, "GET /v1/restaurants?lat=1&lon=1&limit=1000000000", ""), "^422 .*100"},
		{"a search of 60,000 bytes", calls(customer, "GET /v1/restaurants?lat=1&lon=1&q="+strings.Repeat("x", 60_000), ""), "^422 .*200"},
		{"one rider's 200 backlogs at once", func(t *testing.T) string {
			answers := make(chan string, 200)
			for range cap(answers) {
				conn := (&node{t: t, http: n.http}).begin(requestHead(fixes, rider, 8<<20))
				go func() { answers <- httpAnswer(bufio.NewReader(conn)) }()
			}
			return <-answers
		}, "^429 .*4 large bodies"},
		{"events that are refused", func(*testing.T) string {
			event := func(id int) string { return fmt.Sprintf(`{"id":"%d","type":"deliver"}`, id) }
			var senders sync.WaitGroup
			for first := range 20 {
				senders.Go(func() {
					for id := first; id < 500; id += 20 {
						n.try(rider, "POST", "/v1/orders/o1/events", event(id))
					}
				})
			}
			senders.Wait()
			again, next := n.try(rider, "POST", "/v1/orders/o1/events", event(0)), n.try(rider, "POST", "/v1/orders/o1/events", event(500))
			return fmt.Sprintf("%d, %d %s %s", again.status, next.status, next.body, n.move(rider, "o1", object{"id": "up", "type": "pickup"}).State)
		}, "^409, 422 .*after 500 events.*PICKED_UP"},
	}...)
}
