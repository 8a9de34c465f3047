package e2e

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tiffin/internal/need"
)

// begin sends the head of a request on a connection of its own.
func (n *node) begin(head string) net.Conn {
	n.t.Helper()
	conn, err := net.Dial("tcp", n.http)
	must(n.t, err)
	n.t.Cleanup(func() { conn.Close() })
	must(n.t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = io.WriteString(conn, head)
	must(n.t, err)
	return conn
}

func answerOn(t *testing.T, conn net.Conn) answer {
	t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return answer{resp.StatusCode, resp.Header, body}
}

func TestOneClientCannotCrowdOutTheRest(t *testing.T) {
	t.Parallel()
	private := need.Address(t)
	n := serve(t, "--max-calls", "1", "--max-http-connections", "20", "--metrics", private)
	d := deployment{n, n}
	n.importOrder("o1", "c1", "")

	d.subcase(t, "by its rate", func(t *testing.T, d deployment) {
		const route = "/v1/orders/o1/route"
		var a answer
		for calls := 0; a.status != http.StatusTooManyRequests; calls++ {
			if a = d.riders.try(tokenFor("customer", "c1", time.Hour+time.Duration(calls)*time.Second), "GET", route, nil); calls > 100 {
				t.Fatal("it was never refused")
			}
		}
		if a.refusal(t, 429, "rate_limited"); a.header.Get("Retry-After") == "" {
			t.Error("the refusal does not say when to try again")
		}
		d.riders.call(token("customer", "c1"), "GET", "/v1/orders/o1", nil)
		for range 100 {
			d.riders.call(service, "GET", route, nil)
		}
	})
	d.subcase(t, "and is refused before its body", func(t *testing.T, d deployment) {
		head := fmt.Sprintf("POST /v1/riders/r9/fixes HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: 2\r\n\r\n", token("rider", "r9"))
		eventually(t, "a refusal comes with the body unsent", func() bool {
			for range 20 {
				d.riders.try(token("rider", "r9"), "POST", "/v1/riders/r9/fixes", "[]")
			}
			conn := d.riders.begin(head)
			must(t, conn.SetDeadline(time.Now().Add(2*time.Second)))
			status, _ := bufio.NewReader(conn).ReadString('\n')
			return status == "HTTP/1.1 429 Too Many Requests\r\n"
		})
	})
	d.subcase(t, "by idle connections", func(t *testing.T, d deployment) {
		first := d.riders.begin("GET /healthz")
		for range 40 {
			d.riders.begin("")
		}
		if a := answerOn(t, d.riders.begin("GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")); a.status != http.StatusOK {
			t.Errorf("a newcomer got %d", a.status)
		}
		_, _ = io.WriteString(first, " HTTP/1.1\r\nHost: x\r\n\r\n")
		if line, err := bufio.NewReader(first).ReadString('\n'); err == nil {
			t.Errorf("the oldest is still served: %s", line)
		}
	})
	d.subcase(t, "nor read the metrics, even from this machine", func(t *testing.T, d deployment) {
		const series = "tiffin_shed_rate_limited_total"
		if text := d.riders.call("", "GET", "/metrics", nil).body; !regexp.MustCompile(`^(#.*\n)*tiffin_metrics_withheld 1\n$`).Match(text) {
			t.Errorf("with no token: %.300s", text)
		}
		d.riders.try(token("customer", "c1"), "GET", "/metrics", nil).refusal(t, 403, "forbidden")
		d.riders.try(tokenFor("agent", "a1", -time.Minute), "GET", "/metrics", nil).refusal(t, 403, "forbidden")
		if d.riders.gauge(series) < 1 {
			t.Error("a service is not shown them")
		}
		scraped := &node{t: t, http: private}
		if !bytes.Contains(scraped.call("", "GET", "/metrics", nil).body, []byte(series)) || scraped.try(service, "GET", "/v1/orders/o1", nil).status != 404 {
			t.Error("--metrics does not serve the metrics, and them alone")
		}
	})
}

func TestOrdersAndWatchersGoOnWhileBrowsingIsRefused(t *testing.T) {
	t.Parallel()
	n := newNode(t, sandbox...)
	n.env = []string{"GOMAXPROCS=1"}
	n.start()
	n.openKitchen("k1")
	n.startShift("past")
	var ride []fix
	for i := range 5000 {
		ride = append(ride, at(time.Hour+time.Duration(i)*time.Second, 17.72))
	}
	n.post("past", ride)
	n.importOrder("o1", "c1", "r1")
	n.startShift("r1")
	phone, customer := n.connect(token("rider", "r1")), n.watch(token("customer", "c1"), "orders/o1")

	const costly = "/v1/riders/past/route"
	var (
		flood   sync.WaitGroup
		refused atomic.Pointer[answer]
	)
	ctx, stop := context.WithTimeout(t.Context(), 2*patience)
	defer stop()
	for range 300 {
		flood.Go(func() {
			for ctx.Err() == nil {
				if a := n.try(service, "GET", costly, nil); a.status != http.StatusOK {
					refused.Store(&a)
					time.Sleep(500 * time.Millisecond)
				}
			}
		})
	}
	eventually(t, "browsing is refused", func() bool { return refused.Load() != nil })
	n.move(token("restaurant", "k1"), n.buy("c2", "k1").ID, object{"id": "1", "type": "accept"})
	f := at(0, 17.72)
	phone.publish("riders/r1/fix", f)
	customer.until(func(u update) bool { return u.is(f) })
	stop()
	flood.Wait()

	a := refused.Load()
	if a.refusal(t, 503, "overloaded"); a.header.Get("Retry-After") == "" {
		t.Error("the refusal does not say when to try again")
	}
	n.call(service, "GET", costly, nil)
}
