package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"tiffin/internal/need"
	tiffin "tiffin/mobile-sdk-go"
)

func (f fix) record(t *testing.T, r *tiffin.Rider) {
	must(t, r.Record(f.TS, f.Lat, f.Lon, f.Acc, *f.Speed, *f.Bearing))
}

// A meter adds up the bytes of TLS records, both ways, and the fixes that they carried.
type meter struct{ bytes, fixes int64 }

func (m meter) perFix() float64 { return float64(m.bytes) / float64(m.fixes) }

// each sends fixes one at a time. The first, which pays for the connection, is left out.
func (m *meter) each(a *air, fixes []fix, send func(fix)) {
	send(fixes[0])
	before := a.bytes.Load()
	for _, f := range fixes[1:] {
		send(f)
	}
	*m = meter{m.bytes + a.bytes.Load() - before, m.fixes + int64(len(fixes)) - 1}
}

func TestARealTraceCostsAFifthOfHTTPSLiveAndTwelveBytesAFixAsABacklog(t *testing.T) {
	onceIsEnough(t)
	t.Parallel()
	files, s := need.Dataset(t, "gps/*.csv"), serveSecurely(t)
	ca, err := os.ReadFile(s.certFile)
	must(t, err)
	var live, webSocket, https, backlog, login meter
	for i, file := range files {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			fixes, id := readTrace(t, file), fmt.Sprint("rider-", 1000+i)
			sample := fixes[len(fixes)/2 : min(len(fixes), len(fixes)/2+16)] // a live fix's size hardly varies
			toMQTT, toHTTPS := newAir(t, s.mqtts), newAir(t, s.https)
			s.startShift(id)
			phone := func(mqtt string) (*app, *tiffin.Rider) {
				a := newApp(t, "rider", id)
				return a, a.asRider(&tiffin.Config{URL: "https://" + toHTTPS.address, MQTT: mqtt, CA: string(ca)}, id, t.TempDir())
			}
			singly := func(m *meter, over *air, mqtt string) {
				a, r := phone(mqtt)
				defer r.Close()
				a.hears("rate")
				login = meter{over.bytes.Load(), 1}
				m.each(over, sample, func(f fix) { f.record(t, r); flush(t, r) })
			}

			// The leanest request that works: no User-Agent, Accept or Accept-Encoding.
			browser := &http.Client{Transport: &http.Transport{TLSClientConfig: s.trust.Clone(), DisableCompression: true}}
			https.each(toHTTPS, sample, func(f fix) {
				request, _ := http.NewRequest(http.MethodPost, "https://"+toHTTPS.address+"/v1/riders/"+id+"/fixes", bytes.NewReader(encode(f)))
				request.Header = http.Header{"Authorization": {"Bearer " + token("rider", id)}, "Content-Type": {"application/json"}, "User-Agent": {""}}
				response, err := browser.Do(request)
				must(t, err)
				defer response.Body.Close()
				if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK || response.Proto != "HTTP/1.1" {
					t.Fatalf("got %s %s", response.Proto, body)
				}
			})
			singly(&webSocket, toHTTPS, "")
			toHTTPS.cut(airDown) // so that a slow moment cannot send the rest that way
			singly(&live, toMQTT, toMQTT.address)

			toMQTT = newAir(t, s.mqtts)
			toMQTT.set(airDown)
			_, r := phone(toMQTT.address)
			for _, f := range fixes {
				f.record(t, r)
			}
			toMQTT.set(airClear)
			r.NetworkChanged()
			flush(t, r)
			cost := meter{toMQTT.bytes.Load() - login.bytes, int64(len(fixes))}
			backlog = meter{backlog.bytes + cost.bytes, backlog.fixes + cost.fixes}
			t.Logf("%.1f bytes a fix for a backlog of %d", cost.perFix(), cost.fixes)
		})
	}
	t.Logf("a live fix: %.1f bytes, or %.1f over WebSocket, against %.1f over HTTPS (%d fixes)", live.perFix(), webSocket.perFix(), https.perFix(), live.fixes)
	t.Logf("a backlog: %.2f bytes a fix (%d fixes); a first connection: %d bytes", backlog.perFix(), backlog.fixes, login.bytes)
	if !(5*live.perFix() <= https.perFix() && backlog.perFix() <= 12) {
		t.Error("that is too much")
	}
}

// A shiftRider lives through a shift in simulated time, and takes a fix as often as the server last asked.
type shiftRider struct {
	*app
	sdk        *tiffin.Rider
	now, taken int64 // ms
	metres     float64
	fixes      map[string]int // by activity
}

func latAt(metres float64) float64 { return 17.5 + metres/111_195 }

func (r *shiftRider) spend(seconds int, metresASecond float64) {
	for range seconds {
		r.now, r.metres = r.now+1000, r.metres+metresASecond
		rates := r.all("rate")
		rate := strings.Fields(rates[len(rates)-1])
		if interval, _ := strconv.ParseInt(rate[2], 10, 64); r.now-r.taken >= interval {
			must(r.t, r.sdk.Record(r.now, latAt(r.metres), 83.30, 8, metresASecond, 0))
			flush(r.t, r.sdk)
			r.taken = r.now
			r.fixes[rate[1]]++
		}
	}
}

func TestTheAdaptiveRateSavesFixesOverAShift(t *testing.T) {
	onceIsEnough(t)
	t.Parallel()
	const orders, speed = 8, 20 / 3.6
	n, began := serve(t), ago(6*time.Hour)
	r := &shiftRider{app: newApp(t, "rider", "r1"), now: began, fixes: map[string]int{}}
	r.sdk = r.asRider(n.sdk(), "r1", t.TempDir())
	must(t, r.sdk.StartShift(began))
	r.hears("rate idle")
	random := rand.New(rand.NewPCG(1, 1))
	about := func(mean float64) float64 { return mean * (0.5 + random.Float64()) }
	for i := range orders {
		r.spend(int(about(9*60)), 0)
		id, toPickup, toDoor := fmt.Sprint("o", i), about(1500), about(3000)
		n.call(service, "PUT", "/v1/orders/"+id, object{
			"customer": "c1", "rider": "r1",
			"pickup": object{"lat": latAt(r.metres + toPickup), "lon": 83.30}, "dropoff": object{"lat": latAt(r.metres + toPickup + toDoor), "lon": 83.30},
		})
		r.hears("rate riding")
		r.spend(int(math.Round(toPickup/speed)), speed)
		r.hears("rate counter")
		r.spend(int(about(6*60)), 0)
		must(t, r.sdk.Pickup(id, r.now))
		r.hears("rate riding")
		r.spend(int(math.Round(toDoor/speed)), speed)
		r.hears("rate near")
		r.spend(int(about(2*60)), 0)
		must(t, r.sdk.Deliver(id, r.now))
		r.hears("rate idle")
	}
	sent, steady := len(n.history("r1")), int((r.now-began)/4000)
	t.Logf("%v and %d orders took %d fixes %v, against %d at one every 4 s: %.0f%% fewer",
		time.Duration(r.now-began)*time.Millisecond, orders, sent, r.fixes, steady, 100-100*float64(sent)/float64(steady))
	if sent >= steady*9/10 {
		t.Error("that is under a tenth")
	}
}
