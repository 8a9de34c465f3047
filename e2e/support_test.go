package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func init() {
	moreRights = append(moreRights,
		right{"GET /v1/attention", "", nil, 200, staff},
		right{"GET /v1/search", "?q=1", nil, 200, staff},
		right{"GET /v1/audit", "", nil, 200, staff},
	)
}

func TestAMapIsSentOnlyItsCellFromAnyNode(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		for id, lat := range map[string]float64{"in-view": 17.72, "elsewhere": 18.72, "gone-home": 17.72} {
			d.riders.startShift(id)
			d.riders.post(id, at(time.Hour, lat))
		}
		d.riders.call(service, "PUT", "/v1/riders/gone-home/shift", object{"on": false})
		c := d.watchers.watch(agent, "map/12/2995/1843")
		next := func(has string) {
			t.Helper()
			if batch := c.await(pPublish).body; !bytes.Contains(batch, []byte(has)) || bytes.Contains(batch, []byte("elsewhere")) || bytes.Contains(batch, []byte("gone-home")) {
				t.Fatalf("wanted %s, and got %q", has, batch)
			}
		}
		next("in-view")
		d.riders.startShift("newcomer")
		d.riders.post("elsewhere", at(0, 18.72))
		d.riders.post("newcomer", at(0, 17.72))
		next("newcomer")
	})
}

func TestOrdersThatNeedAPersonAreListed(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		for id, age := range map[string]time.Duration{"fresh": -time.Minute, "quiet": 5 * time.Minute} {
			d.riders.startShift(id)
			d.riders.post(id, at(age, 17.72))
		}
		for id, o := range map[string]struct {
			rider string
			ready time.Duration // ago
		}{
			"fine": {"fresh", 0}, "waiting": {"", 0}, "for-later": {"", -time.Hour}, "cooked-early": {"", -time.Hour},
			"slow": {"fresh", time.Hour}, "slower": {"fresh", 2 * time.Hour}, "ended": {"quiet", time.Hour},
			"lost": {"quiet", 0}, "never-seen": {"unheard-of", 0},
		} {
			body := orderBody("c1", o.rider)
			body["ready_at"] = ago(o.ready)
			d.riders.call(service, "PUT", "/v1/orders/"+id, body)
		}
		d.riders.move(service, "ended", object{"id": "e", "type": "cancel"})
		d.riders.move(service, "cooked-early", object{"id": "e", "type": "ready"})
		got := map[string][]string{}
		for name, list := range decode[map[string]struct {
			Total  int
			Orders []struct{ ID, Why string }
		}](t, d.watchers.call(agent, "GET", "/v1/attention", nil).body) {
			for _, o := range list.Orders {
				if got[name] = append(got[name], o.ID); o.Why == "" || list.Total != len(list.Orders) {
					t.Errorf("%s: %+v", name, list)
				}
			}
		}
		want := map[string][]string{"unassigned": {"waiting", "cooked-early"}, "late": {"slower", "slow"}, "silent": {"lost", "never-seen"}}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, not %v", got, want)
		}
	})
}

func TestASearchFindsIdsAsPeopleTypeThem(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		for id, rider := range map[string]string{"AB-1042": "Blue_7", "AB-104": "bluex7", "ZZ-1042": "", "50%": `a\b`} {
			d.riders.importOrder(url.PathEscape(id), "c1", rider)
		}
		d.riders.move(service, "ZZ-1042", object{"id": "e", "type": "cancel"})
		for text, want := range map[string][]string{
			"104": {"AB-104", "AB-1042"}, " #ab-1042 ": {"AB-1042"}, "zz-1042": {"ZZ-1042"}, "E_7": {"Blue_7"}, "%": {"50%"}, `\`: {`a\b`},
			"' OR 1=1": nil, "'": nil, "\x00": nil, "\xff": nil,
		} {
			found := decode[struct{ Orders, Riders []struct{ ID string } }](t, d.watchers.call(agent, "GET", "/v1/search?q="+url.QueryEscape(text), nil).body)
			var got []string
			for _, match := range slices.Concat(found.Orders, found.Riders) {
				got = append(got, match.ID)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q found %q, not %q", text, got, want)
			}
		}
	})
}

func TestWhatAnAgentDoesAndLooksAtIsAudited(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.importOrder("o1", "c1", "r1")
		d.riders.history("r1") // by the backend
		d.riders.call(agent, "GET", "/v1/riders/r1/history?from=1800000000000&format=csv", nil)
		d.riders.move(token("agent", "night-desk"), "o1", object{"id": "e1", "type": "assign", "rider": "r2", "at": ago(time.Hour)})
		d.riders.try(agent, "POST", "/v1/orders/o1/events", object{"id": "e2", "type": "cancel", "version": 1}).refusal(t, http.StatusConflict, "stale")
		d.restart()
		const look, assign, cancel = "support get-history r1 csv 200", "night-desk post-event o1 assignr2 200", "support post-event o1 cancel 409"
		for query, want := range map[string][]string{
			"": {cancel, assign, look}, "rider=r1": {look}, "order=o1": {cancel, assign}, "agent=support&order=o1": {cancel},
			"limit=1": {cancel}, fmt.Sprint("to=", ago(30*time.Minute)): nil,
		} {
			var got []string
			for _, e := range decode[struct {
				Entries []struct {
					Agent, Action, Rider, Order string
					Status                      int
					Request                     struct {
						Format string
						Body   struct{ Type, Rider string }
					}
				}
			}](t, d.watchers.call(agent, "GET", "/v1/audit?"+query, nil).body).Entries {
				got = append(got, fmt.Sprintln(e.Agent, e.Action, e.Rider+e.Order, e.Request.Format+e.Request.Body.Type+e.Request.Body.Rider, e.Status))
			}
			if strings.Join(got, "") != strings.Join(append(want, ""), "\n") {
				t.Errorf("%q gave %q, not %q", query, got, want)
			}
		}
	})
}

func TestATrackingLinkOpensOneOrderAndNothingOnceItHasEnded(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		d.riders.startShift("r1")
		key, f := d.riders.importOrder("o1", "c1", "r1").key(), at(0, 17.72)
		d.riders.importOrder("o2", "c1", "r1")
		d.riders.post("r1", f)

		c := d.watchers.watch(key, "orders/o1")
		if state := c.sees(f)[0]; state.Rider != "r1" || state.Customer != "" || state.TrackURL != "" {
			t.Errorf("the link is shown %+v", state)
		}
		others := []string{"orders/o2", "riders/r1/inbox", "riders/o1/inbox", "restaurants/o1/inbox", "map/0/0/0"}
		if codes := c.subscribe(others...); slices.Contains(codes, 0) || c.publish("riders/o1/fix", f) != rcNotAuthorized {
			t.Errorf("the link may do more: %x", codes)
		}
		d.watchers.try(key, "GET", "/v1/orders/o1", nil).refusal(t, http.StatusUnauthorized, "unauthorized")
		for _, forged := range []string{strings.Replace(key, "bzE.", "bzI.", 1), key[:len(key)-1], "bzE.", token("link", "o1")} {
			if d.watchers.knock(5, forged) == 0 {
				t.Errorf("%s was let in", forged)
			}
		}

		d.riders.move(agent, "o1", object{"id": "e", "type": "cancel"})
		later := d.watchers.watch(key, "orders/o1")
		for _, c := range []*client{c, later} {
			if last := c.await(pPublish).body; !bytes.HasSuffix(last, []byte(`{"type":"state","id":"o1","state":"CANCELLED","version":2}`)) {
				t.Errorf("after the end, the link is shown %q", last)
			}
			c.hearsNothing("the link")
		}
	})
}
