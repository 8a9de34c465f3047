package e2e

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	tiffin "tiffin/mobile-sdk-go"
)

// An app notes, as a line each, what the SDK tells a rider or a customer.
type app struct {
	t     *testing.T
	token func() string
	echo  io.Writer // if not nil, gets each line too

	mu    sync.Mutex
	heard []string
	taken int
}

func (a *app) note(words ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.heard = append(a.heard, strings.TrimSpace(fmt.Sprintln(words...)))
	if a.echo != nil {
		fmt.Fprintln(a.echo, a.heard[len(a.heard)-1])
	}
}

func (a *app) Token() (string, error)                  { return a.token(), nil }
func (a *app) OnConnection(online bool, detail string) { a.note("online", online, detail) }
func (a *app) OnRate(interval int64, activity string)  { a.note("rate", activity, interval) }
func (a *app) OnOffer(o *tiffin.Offer)                 { a.note("offer", o.OrderID(0), *o.Stop(0), o.ID) }
func (a *app) OnNotice(n *tiffin.Notice)               { a.note("notice", n.Code, n.Offer) }
func (a *app) OnProblem(p *tiffin.Problem)             { a.note("problem", p.Kind, p.Code, p.Tap, p.Order) }

func (a *app) OnOrder(o *tiffin.Order)                     { a.note("order", o.ID, o.State, o.Version) }
func (a *app) OnPosition(order string, p *tiffin.Position) { a.note("position", order, *p) }
func (a *app) OnETA(order string, _ int64)                 { a.note("eta", order) }
func (a *app) OnArrival(order, near string, _ int64)       { a.note("arrival", order, near) }

func (a *app) OnTrip(trip *tiffin.Trip) {
	var orders []string
	for i := range trip.OrderCount() {
		orders = append(orders, trip.Order(i).ID, trip.Order(i).State)
	}
	a.note("trip", orders, trip.StopCount())
}

// hears waits for a line that starts so, after the last that was waited for, and returns the rest of it.
func (a *app) hears(start string) (rest string) {
	a.t.Helper()
	eventually(a.t, "the app hears "+start, func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		i := slices.IndexFunc(a.heard[a.taken:], func(line string) bool { return strings.HasPrefix(line, start) })
		if i >= 0 {
			rest, a.taken = a.heard[a.taken+i][len(start):], a.taken+i+1
		}
		return i >= 0
	})
	return rest
}

// forget makes hears wait for a line that has not yet come.
func (a *app) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.taken = len(a.heard)
}

func (a *app) all(start string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.heard), func(line string) bool { return !strings.HasPrefix(line, start) })
}

func newApp(t *testing.T, role, id string) *app {
	a := &app{t: t, token: func() string { return token(role, id) }}
	t.Cleanup(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if t.Failed() {
			t.Logf("%s heard:\n%s", id, strings.Join(a.heard[max(0, len(a.heard)-50):], "\n"))
		}
	})
	return a
}

func (n *node) sdk() *tiffin.Config { return &tiffin.Config{URL: "http://" + n.http, MQTT: n.mqtt} }

func (a *app) asRider(config *tiffin.Config, id, folder string) *tiffin.Rider {
	a.t.Helper()
	r, err := tiffin.NewRider(config, id, folder, a, a)
	must(a.t, err)
	a.t.Cleanup(r.Close)
	return r
}

func (a *app) asCustomer(config *tiffin.Config, orders ...string) *tiffin.Customer {
	a.t.Helper()
	c, err := tiffin.NewCustomer(config, a, a)
	must(a.t, err)
	a.t.Cleanup(c.Close)
	for _, order := range orders {
		must(a.t, c.Watch(order))
	}
	return c
}

func flush(t *testing.T, r *tiffin.Rider) {
	t.Helper()
	must(t, r.Flush(patience.Milliseconds()))
}

func TestTheSDKTakesAnOrderToTheDoorWhileItsCustomerWatches(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		const id, order = "ré?1%.", ".." // ids that a path must escape
		phone, customer := newApp(t, "rider", id), newApp(t, "customer", "c1")
		config := d.riders.sdk()
		config.CountVerdicts = true
		r := phone.asRider(config, id, t.TempDir())
		phone.hears("online true")
		phone.hears("rate off 0")
		must(t, r.StartShift(0))
		phone.hears("rate idle")
		d.riders.call(service, "PUT", "/v1/orders/%2E%2E", orderBody("c1", id))
		phone.hears("trip [.. ACCEPTED]")

		c := customer.asCustomer(&tiffin.Config{URL: "http://" + d.watchers.http}, order)
		customer.hears("online true websocket")
		customer.hears("order .. ACCEPTED 1")
		must(t, c.Watch("unknown"))
		customer.hears("problem watch denied  unknown")
		now := ago(0)
		must(t, r.Record(now, 17.7200004, 83.3, 8.04, 5.2, -1))
		customer.hears(fmt.Sprintf("position .. {%d 17.72 83.3 8 5.2 -1}", now))
		must(t, r.Record(now+1, 19, 83.3, 8, -1, -1))
		phone.hears("problem fix too_fast")

		must(t, r.Deliver(order, 0))
		must(t, r.Pickup("unknown", 0))
		must(t, r.Pickup(order, 0))
		phone.hears("problem tap not_allowed deliver ..")
		phone.hears("problem tap not_found pickup unknown")
		customer.hears("order .. PICKED_UP")
		must(t, r.Deliver(order, 0))
		must(t, r.EndShift(0))
		customer.hears("order .. DELIVERED")
		phone.hears("rate off 0")
		if flush(t, r); r.Verdicts() != `{"live":1,"suspect too_fast":1}` {
			t.Errorf("the verdicts are %s", r.Verdicts())
		}
	})
}

func TestTheSDKRefreshesItsTokenAndLosesNothingToAWrongOne(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.importOrder("o1", "c1", "r1")
	phone := newApp(t, "rider", "r1")
	var mayLogIn, expiring atomic.Bool
	phone.token = func() string {
		if !mayLogIn.Load() {
			return token("rider", "r2")
		} else if expiring.Swap(false) {
			return tokenFor("rider", "r1", 2*time.Second)
		}
		return token("rider", "r1")
	}
	r := phone.asRider(n.sdk(), "r1", t.TempDir())
	must(t, r.StartShift(0))
	must(t, r.Record(0, 17.72, 83.3, 8, -1, -1))
	must(t, r.Pickup("o1", 0))
	phone.hears("online false the token was refused: it is not rider r1's")
	expiring.Store(true)
	mayLogIn.Store(true)
	phone.hears("online false the token was refused: the token has expired")
	phone.hears("online true")
	must(t, r.Deliver("o1", 0))
	flush(t, r)
	if o := decode[order](t, n.call(agent, "GET", "/v1/orders/o1", nil).body); o.State != "DELIVERED" || len(n.history("r1")) != 1 {
		t.Errorf("the order is %s, and history is %v", o.State, n.history("r1"))
	}
}

func TestAnSDKRiderAnswersOffersAndTheCustomerHearsOfTheArrival(t *testing.T) {
	t.Parallel()
	n := serve(t, brisk...)
	phone, customer := newApp(t, "rider", "r1"), newApp(t, "customer", "c1")
	r := phone.asRider(n.sdk(), "r1", t.TempDir())
	must(t, r.StartShift(0))
	offerOf := func(order string) string {
		must(t, r.Record(0, 17.71, 83.3, 8, -1, -1))
		n.importOrder(order, "c1", "")
		return phone.hears(fmt.Sprintf("offer %s {pickup %[1]s 17.71 83.3} ", order))
	}
	withdrawn := offerOf("o1")
	n.move(service, "o1", object{"id": "e1", "type": "cancel"})
	phone.hears("notice offer_withdrawn " + withdrawn)
	if err := r.Accept(withdrawn); !strings.HasPrefix(fmt.Sprint(err), "withdrawn: ") {
		t.Errorf("accepting too late got %v", err)
	}
	must(t, r.Decline(offerOf("o2")))
	n.move(service, "o2", object{"id": "e1", "type": "cancel"})
	must(t, r.Accept(offerOf("o3")))
	phone.hears("trip [o3 ACCEPTED] 2")

	customer.asCustomer(n.sdk(), "o3")
	customer.hears("order o3 ACCEPTED")
	must(t, r.Pickup("o3", 0))
	customer.hears("order o3 PICKED_UP")
	for i := range int64(6) { // a minute ahead is within what the server takes, and makes the ride possible
		must(t, r.Record(ago(-time.Minute)+i*4000, 17.726, 83.3, 8, 0, -1))
		flush(t, r)
	}
	customer.hears("arrival o3 dropoff")
}

func TestAWrongURLCostsNoTap(t *testing.T) {
	t.Parallel()
	n, folder := serve(t), t.TempDir()
	n.importOrder("o1", "c1", "r1")
	phone, wrong := newApp(t, "rider", "r1"), n.sdk()
	wrong.URL += "/v1"
	r := phone.asRider(wrong, "r1", folder)
	must(t, r.Pickup("o1", 0))
	phone.hears("problem api unavailable pickup o1")
	r.Close()
	flush(t, phone.asRider(n.sdk(), "r1", folder))
	if o := decode[order](t, n.call(agent, "GET", "/v1/orders/o1", nil).body); o.State != "PICKED_UP" {
		t.Errorf("the order is %s", o.State)
	}
}
