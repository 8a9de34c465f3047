package main

import (
	"bufio"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/latency"
)

// outcomes are those of one kind of call.
type outcomes struct {
	latency.Histogram
	inTime atomic.Int64 // succeeded within a second
}

func (o *outcomes) add(ok bool, took time.Duration) {
	if o.Add(took); ok && took <= time.Second {
		o.inTime.Add(1)
	}
}

// A second holds what became of the calls that were due in it, and the server's metrics at its end.
type second struct {
	checkouts, payments, events outcomes
	served, refused             latency.Histogram
	lost                        atomic.Int64 // listings that were not answered, or for which no connection was left
	metrics                     map[string]float64
}

// load is open-loop: every call is due at a time set in advance, whatever has become of those before.
func (t *trial) load(c *crowd, capacity float64) []second {
	var calls sync.WaitGroup
	seconds, start, orders := make([]second, (t.For+t.After)/time.Second), time.Now(), 0
	for i := range seconds {
		s, from, listings := &seconds[i], start.Add(time.Duration(i)*time.Second), int(capacity*t.Times)
		if time.Duration(i)*time.Second >= t.For {
			listings = int(capacity / 4)
		}
		first := orders
		orders += t.Checkouts
		calls.Go(func() { evenly(&calls, from, t.Checkouts, func(n int, due time.Time) { t.order(first+n, due, s) }) })
		calls.Go(func() {
			evenly(&calls, from, listings, func(_ int, due time.Time) {
				switch c.browse() {
				case http.StatusOK:
					s.served.Add(time.Since(due))
				case http.StatusServiceUnavailable, http.StatusTooManyRequests:
					s.refused.Add(time.Since(due))
				default:
					s.lost.Add(1)
				}
			})
		})
		calls.Go(func() {
			time.Sleep(time.Until(from.Add(time.Second)))
			s.metrics = t.metrics()
		})
	}
	calls.Wait()
	return seconds
}

// evenly starts so many calls in the second that begins at from.
func evenly(calls *sync.WaitGroup, from time.Time, count int, call func(n int, due time.Time)) {
	for n := range count {
		due := from.Add(time.Second * time.Duration(n) / time.Duration(count))
		time.Sleep(time.Until(due))
		calls.Go(func() { call(n, due) })
	}
}

// Series in /metrics.
const (
	cpu, memory, cores = "process_cpu_seconds_total", "process_resident_memory_bytes", "go_sched_gomaxprocs_threads"
	share, slowed      = "tiffin_shed_browsing_share", "tiffin_shed_tracking_slowed"
	fixes              = `tiffin_fixes_total{verdict="live"}`
)

// metrics are empty if the server gives none.
func (t *trial) metrics() map[string]float64 {
	all := map[string]float64{}
	token, _ := t.Token(auth.Agent, "overload") // the role and the id are sound
	resp, err := web.Do(&http.Request{
		URL: &url.URL{Scheme: "http", Host: t.address, Path: "/metrics"}, Header: http.Header{"Authorization": {"Bearer " + token}},
	})
	if err != nil {
		return all
	}
	defer resp.Body.Close()
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		series, value, _ := strings.Cut(lines.Text(), " ")
		all[series], _ = strconv.ParseFloat(value, 64)
	}
	return all
}
