package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

type diagnosis struct {
	Summary                   string
	Visible, Connected, Fresh bool
	OnShift                   bool                     `json:"on_shift"`
	Age                       int64                    `json:"last_fix_age_ms"`
	LastDisconnect            *struct{ Reason string } `json:"last_disconnect"`
	Orders                    []string
	Recent                    []fix
}

// awaitDiagnosis waits until the summary holds these words.
func (n *node) awaitDiagnosis(rider, words string) (got diagnosis) {
	n.t.Helper()
	eventually(n.t, fmt.Sprintf("the diagnosis of %s says %q", rider, words), func() bool {
		got = decode[diagnosis](n.t, n.call(agent, "GET", "/v1/riders/"+rider+"/diagnosis", nil).body)
		return strings.Contains(got.Summary, words)
	})
	return got
}

func TestOneCallSaysWhyARiderCannotBeSeen(t *testing.T) {
	track(t, func(t *testing.T, d deployment) {
		expect := func(words string, holds func(diagnosis) bool) {
			t.Helper()
			if got := d.watchers.awaitDiagnosis("r1", words); !holds(got) || got.Visible != (words == "is visible") {
				t.Fatalf("the diagnosis is %+v", got)
			}
		}
		expect("Check the id", func(g diagnosis) bool { return !g.OnShift && !g.Connected })

		d.riders.importOrder("o1", "c1", "r1")
		expect("not on shift", func(g diagnosis) bool { return !g.OnShift && len(g.Orders) == 1 })

		d.riders.startShift("r1")
		expect("not connected, and sends nothing", func(g diagnosis) bool { return g.OnShift && g.LastDisconnect == nil })

		phone := d.riders.connect(token("rider", "r1"))
		expect("connected but sends no fixes", func(g diagnosis) bool { return g.Connected })

		phone.send(build(pDisconnect))
		expect("not connected (", func(g diagnosis) bool { return !g.Connected && g.LastDisconnect.Reason != "" })

		phone = d.riders.connect(token("rider", "r1"))
		phone.publish("riders/r1/fix", at(time.Hour, 17.72))
		expect("only old fixes", func(g diagnosis) bool { return !g.Fresh && g.Age >= 3_600_000 && len(g.Recent) == 0 })

		phone.publish("riders/r1/fix", "hello")
		expect("refused (not_json", func(g diagnosis) bool { return len(g.Recent) == 1 })

		phone.publish("riders/r2/fix", at(0, 17.72))
		expect("refused (wrong_topic", func(g diagnosis) bool { return len(g.Recent) == 2 })

		var inSeconds []fix
		for i := range int64(30) {
			inSeconds = append(inSeconds, fix{TS: ago(0)/1000 + i, Lat: 17.72, Lon: 83.30})
		}
		d.riders.post("r1", inSeconds)
		expect("refused (seconds", func(g diagnosis) bool { return len(g.Recent) == 20 && g.Recent[0].TS == inSeconds[29].TS })

		phone.publish("riders/r1/fix", at(0, 50))
		expect("suspect (too_fast", func(g diagnosis) bool { return g.Recent[1].code() == "refused seconds" && g.Recent[0].Lat == 0 })

		phone.publish("riders/r1/fix", lasting(17.72, 83.30))
		expect("is visible", func(g diagnosis) bool { return g.Fresh && g.Connected && g.Recent[0].code() == "suspect too_fast" })
	})
}
