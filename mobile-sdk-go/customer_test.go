package tiffin

import (
	"testing"
	"time"
)

func TestACustomerNeverGoesBackEvenOnANodeThatIsBehind(t *testing.T) {
	inRig(t, func(t *testing.T, g *rig) {
		c, err := NewCustomer(g.config(), g, g)
		must(t, err)
		defer c.Close()
		g.do(func() {
			g.subscriptionFaults, g.snapshot = 2, []string{
				`{"type":"state","id":"o1","state":"PICKED_UP","version":3,"eta":90,"promised_at":80,"near":"pickup"}`, `{"type":"position","ts":20}`,
				`{"type":"eta","eta":70}`, `{"type":"tip"}`, `{"type":"arrival","near":"dropoff","at":60}`,
			}
		})
		must(t, c.Watch("o1"))
		time.Sleep(3 * time.Second)
		g.hears("true mqtt", "o1 PICKED_UP 3 90 80 pickup", "o1 at 20", "o1 eta 70", "o1 near dropoff 60")

		g.do(func() {
			g.snapshot = []string{
				`{"type":"state","id":"o1","state":"READY","version":2}`, `{"type":"eta","eta":99}`, `{"type":"arrival","near":"pickup","at":5}`,
				`{"type":"position","ts":10}`, `{"type":"position","ts":20}`,
				`{"type":"position","ts":30}`, `{"type":"state","id":"o1","state":"DELIVERED","version":4}`,
			}
			g.peers[0].Close()
		})
		time.Sleep(2 * time.Second)
		g.hears("false the connection was lost: EOF", "true mqtt", "o1 at 30", "o1 DELIVERED 4 0 0")

		g.do(func() { g.snapshot = []string{`{"type":"position","ts":1}`} })
		must(t, c.Watch("o2"))
		g.hears("o2 at 1")
		c.Unwatch("o2")
		c.NetworkChanged()
		g.hears("false the network changed", "true mqtt")
	})
}
