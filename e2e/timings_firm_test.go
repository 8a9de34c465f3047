package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"tiffin/internal/need"
)

// What a firm has at the usual size. A day's sales are the same at any size, and come from the first riders and kitchens.
const (
	usualRiders, usualKitchens, usualOpen, usualDays = 200, 100, 100, 10
	dailySales, sellingRiders, sellingKitchens       = 500, 25, 10
	usualDevices, fixesARider                        = 20, 450
)

// A firm is a server in Chandigarh, with the data of a delivery company. Its riders are r0, r1 and so on, its kitchens k0,
// and its open orders o0, each carried by the rider of that number.
type firm struct {
	*node
	stores *cluster // nil if they are embedded
	size   int

	firstDayEnded int64
	failures      []struct{ ID string } // of webhooks
}

func newFirm(t *testing.T, clustered bool) *firm {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if event, _ := io.ReadAll(r.Body); bytes.Contains(event, []byte(`"order.import"`)) { // so that there are failures to list
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(backend.Close)
	// Without levers, since a day's orders in a few seconds would close the city.
	flags := slices.Concat(sandbox, []string{"--osm", need.Dataset(t, "osm/chandigarh.osm.pbf")[0], "--webhook-url", backend.URL, "--levers=false"})
	f := &firm{node: newNode(t, flags...)}
	if clustered {
		f.stores = &cluster{t, need.Postgres(t).URL, need.SharedKafka(t), "", need.Redis(t)}
		f.node = newNode(t, slices.Concat(flags, f.stores.flags(), []string{"--drain-over", "0s"})...)
	}
	f.env = []string{"TIFFIN_WEBHOOK_SECRET=" + webhookSecret}
	f.start()
	return f
}

func (c cluster) flags() []string {
	return []string{"--postgres", c.postgres, "--redis", c.redis.URL, "--kafka", c.kafka, "--kafka-prefix", c.prefix}
}

// spot is the place in the city that belongs to an id, or some metres north of it.
func spot(id string, north float64) object {
	var seed [32]byte
	copy(seed[:], id)
	lat, lon := inCity(rand.New(rand.NewChaCha8(seed)), 0)
	return object{"lat": lat + north/111_195, "lon": lon}
}

// rideTo is so many fixes, 4 s apart, of a rider who goes to and fro and is now at an id's spot.
func rideTo(id string, fixes int) (ride []object) {
	for i := fixes - 1; i >= 0; i-- {
		f := spot(id, float64(20*min(i%200, 200-i%200)))
		f["ts"], f["acc"] = ago(time.Duration(4*i)*time.Second), 8
		ride = append(ride, f)
	}
	return ride
}

func kitchenBody(id string, dishes int) object {
	menu := []object{{"id": "dosa", "name": "Masala Dosa", "price": 12050}}
	for i := 1; i < dishes; i++ {
		menu = append(menu, object{"id": fmt.Sprint(i), "name": fmt.Sprint("Thali ", id, " ", i), "price": 9900})
	}
	return object{"name": "Kitchen " + id, "location": spot(id, 0), "menu": menu}
}

func cartAt(kitchen string) object {
	return object{"restaurant": kitchen, "dropoff": spot(kitchen, 1000), "items": []object{{"id": "dosa", "quantity": 2}}}
}

func importAt(place, rider string) object {
	return object{"customer": "c0", "restaurant": place, "rider": rider, "pickup": spot(place, 0), "dropoff": spot(place, 1000)}
}

// stand puts a rider on shift at an id's spot. Their clock is ahead, so they stay fresh while the table is timed.
func (f *firm) stand(rider, place string) {
	position := spot(place, 0)
	position["ts"] = ago(-100 * time.Second)
	f.startShift(rider)
	f.post(rider, position)
}

func (f *firm) quote(customer, kitchen string) string {
	return decode[struct{ ID string }](f.t, f.call(token("customer", customer), "POST", "/v1/quotes", cartAt(kitchen)).body).ID
}

// sell takes a paid order through some events. An agent gives it its rider, which fills the audit trail.
func (f *firm) sell(customer, kitchen, rider string, events ...string) string {
	id := f.pay(f.checkOut(customer, f.quote(customer, kitchen))).ID
	f.move(agent, id, object{"id": "assign", "type": "assign", "rider": rider})
	for _, event := range events {
		f.move(service, id, object{"id": event, "type": event})
	}
	return id
}

// grow brings the data to so many times the usual.
func (f *firm) grow(size int) {
	start := time.Now()
	add := func(usual int, one func(n string)) {
		spread(f.t, (size-f.size)*usual, 16, func(i int) { one(fmt.Sprint(f.size*usual + i)) })
	}
	add(usualKitchens, func(n string) { f.call(service, "PUT", "/v1/restaurants/k"+n, kitchenBody("k"+n, 50)) })
	add(usualRiders, func(n string) {
		f.startShift("r" + n)
		f.post("r"+n, rideTo("r"+n, fixesARider))
	})
	add(usualDevices, func(n string) { f.enroll("r" + n) })
	if f.size == 0 {
		spread(f.t, dailySales, 16, func(i int) {
			events := []string{"accept", "ready", "pickup", "deliver"}
			if i%21 == 20 {
				events = []string{"cancel"}
			}
			f.sell(fmt.Sprint("c", i), fmt.Sprint("k", i%sellingKitchens), fmt.Sprint("r", i%sellingRiders), events...)
		})
		f.awaitNo("refunds WHERE try_at > 0")
		f.firstDayEnded = ago(0)
	}
	f.stop()
	f.repeatTheDay(max(f.size*usualDays, 1), size*usualDays)
	f.start()
	add(usualOpen, func(n string) { f.call(service, "PUT", "/v1/orders/o"+n, importAt("k"+n, "r"+n)) })
	spread(f.t, size*usualRiders, 16, func(i int) { f.stand(fmt.Sprint("r", i), fmt.Sprint("r", i)) })
	f.awaitNo("webhooks WHERE tries = 0")
	f.size = size
	f.t.Logf("%d times the usual data took %.0f s to make; at rest, the server uses %.1f%% of a core", size, time.Since(start).Seconds(), f.idleCPU())
}

// idleCPU is the cost of the server's own loops, in percent.
func (f *firm) idleCPU() float64 {
	const cpu, over = "process_cpu_seconds_total", 4 * time.Second
	before := f.gauge(cpu)
	time.Sleep(over)
	return 100 * (f.gauge(cpu) - before) / over.Seconds()
}
