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
	agent, agentErr := c.client.Token(auth.Agent, "support")
	customer, customerErr := c.client.Token(auth.Customer, "you")
	cook, cookErr := c.client.Token(auth.Restaurant, c.kitchens[yourKitchen].id)
	if err := cmp.Or(agentErr, customerErr, cookErr); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.Out, `Tiffin is running with a simulated city. Ctrl-C stops it, and nothing is kept.

  Live map  %[1]s/map#token=%[2]s
  API       %[1]s/openapi.json
  MQTT      %[3]s

Order a meal, with play money. Only you answer for %[4]s; the others answer by themselves.

  Order     %[1]s/order#at=%.5[5]f,%.5[6]f&token=%[7]s
  Kitchen   %[1]s/kitchen#token=%[8]s
`, c.API, agent, c.MQTT, yourCuisine.name, c.yourHome.Lat, c.yourHome.Lon, customer, cook)
	return err
}

// feature invites the user to follow an order.
func (c *city) feature(o wire.Order) error {
	host, port, addressErr := net.SplitHostPort(c.MQTT)
	customer, customerErr := c.client.Token(auth.Customer, o.Customer)
	if err := cmp.Or(addressErr, customerErr); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.Out, `
Follow %[1]s across town, as its customer:

  Tracking  %[2]s
  Terminal  mosquitto_sub -h %[3]s -p %[4]s -t orders/%[1]s -u customer -P %[5]s

`, o.ID, o.TrackURL, host, port, customer)
	return err
}

// summarise prints a line now and then: less and less often, so that the links stay on the screen. Its
// rate and latencies are those of the time since the line before.
func (c *city) summarise(ctx context.Context) error {
	start := time.Now()
	for last := start; pause(ctx, min(2*time.Second+2*time.Since(start), time.Minute)) == nil; last = time.Now() {
		recent := c.latency.Swap(&latency.Histogram{})
		if _, err := fmt.Fprintf(c.Out, "%4.0fs  %d riders  %.0f fixes/s  %d orders in flight  %d delivered  phone to customer p50 %s, p99 %s\n",
			time.Since(start).Seconds(), c.hired.Load(), float64(c.fixes.Swap(0))/time.Since(last).Seconds(),
			c.inFlight.Load(), c.delivered.Load(), recent.Show(50), recent.Show(99)); err != nil {
			return err
		}
	}
	return ctx.Err()
}
