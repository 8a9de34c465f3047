package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tiffin/internal/need"
)

// readTrace returns a file's rows in the order that the phone wrote them, shifted so that the newest is now.
func readTrace(t *testing.T, path string) (fixes []fix) {
	text, err := os.ReadFile(path)
	must(t, err)
	var newest int64
	for _, row := range csvRows(t, text) {
		f := fix{
			TS: int64(math.Round(row.number(t, "ts") * 1000)), Lat: row.number(t, "lat"), Lon: row.number(t, "lon"),
			Acc: row.number(t, "accuracy_m"), Speed: new(row.number(t, "speed_mps")), Bearing: new(row.number(t, "bearing")),
		}
		fixes, newest = append(fixes, f), max(newest, f.TS)
	}
	shift := ago(0) - newest
	for i := range fixes {
		fixes[i].TS += shift
	}
	return fixes
}

// leadsTo reports whether next is later than f, and needs at most 200 km/h beyond the accuracy of the two.
func (f fix) leadsTo(next fix) bool {
	const metresPerDegree = 111_195
	metres := metresPerDegree * math.Hypot(next.Lat-f.Lat, (next.Lon-f.Lon)*math.Cos(f.Lat*math.Pi/180))
	return next.TS > f.TS && metres-f.Acc-next.Acc <= 200/3.6*float64(next.TS-f.TS)/1000
}

// A traceScore counts the good fixes: accurate to 50 m, led to by the row before, and leading to the row after.
type traceScore struct{ good, live, reanchors, watched int }

func (s traceScore) share() float64 { return 100 * float64(s.live) / float64(s.good) }

func scoreTrace(t *testing.T, d deployment, id string, fixes []fix, send func(*node, string, []fix)) (s traceScore) {
	d.riders.startShift(id)
	d.riders.importOrder(id, "c1", id)
	customer := d.watchers.watch(token("customer", "c1"), "orders/"+id)
	customer.next()
	send(d.riders, id, fixes)

	verdicts := map[int64]string{}
	for _, f := range fixes {
		if f.TS > ago(6*24*time.Hour) { // phones do give fixes from weeks ago, which are refused
			verdicts[f.TS] = ""
		}
	}
	var (
		position  fix
		doubts    int
		reanchors []int64
	)
	for _, f := range d.watchers.awaitHistory(id, len(verdicts)) {
		if verdicts[f.TS] = f.Verdict; f.code() == "suspect too_fast" {
			doubts++
		} else if f.Verdict == "live" {
			if position.TS != 0 && !position.leadsTo(f) {
				if reanchors = append(reanchors, f.TS); doubts < 2 {
					t.Errorf("the position jumped from %+v to %+v with nothing to confirm it", position, f)
				}
			}
			position, doubts = f, 0
		}
	}
	var seen []update
	if position.TS > ago(14*time.Minute) { // a customer sees nothing from long before their order
		seen = customer.until(func(u update) bool { return u.TS == position.TS })
	}
	for i := 1; i < len(seen); i++ {
		from, to := seen[i-1].fix, seen[i].fix
		if !from.leadsTo(to) && !slices.ContainsFunc(reanchors, func(ts int64) bool { return from.TS < ts && ts <= to.TS }) {
			t.Errorf("the customer saw a jump from %+v to %+v", from, to)
		}
	}
	for i := 1; i < len(fixes)-1; i++ {
		if f := fixes[i]; f.Acc <= 50 && fixes[i-1].leadsTo(f) && f.leadsTo(fixes[i+1]) {
			if s.good++; verdicts[f.TS] == "live" {
				s.live++
			}
		}
	}
	s.reanchors, s.watched = len(reanchors), len(seen)
	return s
}

func TestGoodFixesOfRealTracesAreLiveAndTheMarkerNeverJumps(t *testing.T) {
	files := need.Dataset(t, "gps/*.csv")
	ways := map[string]func(n *node, rider string, fixes []fix){
		"singly": func(n *node, rider string, fixes []fix) {
			phone := n.connect(token("rider", rider))
			for window := range slices.Chunk(fixes, 500) {
				for _, f := range window {
					phone.send(phone.message("riders/"+rider+"/fix", 1, f))
				}
				for range window {
					phone.await(pPuback)
				}
			}
		},
		"batched": func(n *node, rider string, fixes []fix) {
			for batch := range slices.Chunk(fixes, 30) {
				n.post(rider, batch)
			}
		},
	}
	track(t, func(t *testing.T, d deployment) {
		for way, send := range ways {
			all, worst, worstFile := traceScore{}, traceScore{good: 1, live: 2}, ""
			for i, file := range files {
				d.subcase(t, way+"/"+filepath.Base(file), func(t *testing.T, d deployment) {
					s := scoreTrace(t, d, fmt.Sprint(way, i), readTrace(t, file), send)
					all = traceScore{all.good + s.good, all.live + s.live, all.reanchors + s.reanchors, all.watched + s.watched}
					if s.share() < worst.share() {
						worst, worstFile = s, filepath.Base(file)
					}
				})
			}
			t.Logf("%s: %.3f%% live, %+v; at worst %.3f%%, %+v in %s", way, all.share(), all, worst.share(), worst, worstFile)
			if all.good == 0 || all.share() < 99 {
				t.Errorf("%s: under 99%% of the good fixes are live", way)
			}
		}
	})
}
