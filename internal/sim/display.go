package sim

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/latency"
	"tiffin/internal/wire"
)

func (c *city) welcome() error {
	_, err := fmt.Fprintf(c.Out, `Tiffin is running with a simulated city. Ctrl-C stops it, and nothing is kept.

  MQTT     %s
  API      %s/openapi.json
  Metrics  %[2]s/metrics
`, c.MQTT, c.API)
	return err
}

// feature invites the user to follow an order.
func (c *city) feature(o wire.Order) error {
	host, port, addressErr := net.SplitHostPort(c.MQTT)
	customer, customerErr := c.client.Token(auth.Customer, o.Customer)
	agent, agentErr := c.client.Token(auth.Agent, "support")
	if err := cmp.Or(addressErr, customerErr, agentErr); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.Out, `
%[1]s is carrying %[2]s across town. Open its tracking link:

  %[3]s

Watch it live, as its customer:

  mosquitto_sub -h %[4]s -p %[5]s -t orders/%[2]s -u customer -P %[6]s

Ask about its rider's phone, as support:

  curl %[7]s/v1/riders/%[1]s/diagnosis -H 'Authorization: Bearer %[8]s'

`, o.Rider, o.ID, o.TrackURL, host, port, customer, c.API, agent)
	return err
}

// summarise prints a line every two seconds. Its rate and latencies are those of the time since the line before.
func (c *city) summarise(ctx context.Context) error {
	start := time.Now()
	for last := start; pause(ctx, 2*time.Second) == nil; last = time.Now() {
		recent := c.latency.Swap(&latency.Histogram{})
		if _, err := fmt.Fprintf(c.Out, "%4.0fs  %d riders  %.0f fixes/s  %d orders in flight  %d delivered  phone to customer p50 %s, p99 %s\n",
			time.Since(start).Seconds(), c.connected.Load(), float64(c.fixes.Swap(0))/time.Since(last).Seconds(),
			c.inFlight.Load(), c.delivered.Load(), recent.Show(50), recent.Show(99)); err != nil {
			return err
		}
	}
	return ctx.Err()
}
