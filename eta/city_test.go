package eta

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"tiffin/internal/wire"
)

// A city is a simulation that shares nothing with the model: kitchens are queues, and traffic is a smooth field that
// changes with the hour and the day's weather. The model is told only the time on empty roads, and what a server sees.
type city struct {
	random   *rand.Rand
	kitchens []*kitchen
	jams     []wire.Place
	weather  [60]float64
}

type kitchen struct {
	id      string
	at      wire.Place
	recipe  float64   // seconds for one order
	cooks   []float64 // when each is next free
	counter float64
	button  bool      // whether they press "ready"
	open    []float64 // when the server will stop counting each order as cooking
}

const (
	midnight = 1_800_057_600 // seconds
	width    = 0.1           // degrees
)

var corner = wire.Place{Lat: 17.7, Lon: 83.2}

func newCity(seed uint64) *city {
	c := &city{random: rand.New(rand.NewPCG(seed, 7))}
	for i := range 60 {
		c.kitchens = append(c.kitchens, &kitchen{
			id: fmt.Sprint(i), at: c.place(), recipe: c.around(780, 0.45), cooks: make([]float64, 2+c.random.IntN(4)),
			counter: c.around(100, 0.4), button: c.random.Float64() < 0.7,
		})
	}
	for range 3 {
		c.jams = append(c.jams, c.place())
	}
	for day := range c.weather {
		c.weather[day] = c.around(1, 0.06)
	}
	return c
}

func (c *city) place() wire.Place {
	return wire.Place{Lat: corner.Lat + width*c.random.Float64(), Lon: corner.Lon + width*c.random.Float64()}
}

func (c *city) near(p wire.Place, degrees float64) wire.Place {
	return wire.Place{Lat: p.Lat + degrees*c.random.NormFloat64(), Lon: p.Lon + degrees*c.random.NormFloat64()}
}

func (c *city) around(median, spread float64) float64 {
	return median * math.Exp(spread*c.random.NormFloat64())
}

// emptyRoads is a grid of streets, and a river from north to south with two bridges.
func emptyRoads(from, to wire.Place) time.Duration {
	grid := func(a, b wire.Place) float64 {
		return (math.Abs(a.Lat-b.Lat) + math.Abs(a.Lon-b.Lon)*0.95) * wire.MetresPerDegree
	}
	metres := grid(from, to)
	if river := corner.Lon + width/2; from.Lon < river != (to.Lon < river) {
		north, south := wire.Place{Lat: corner.Lat + 0.08, Lon: river}, wire.Place{Lat: corner.Lat + 0.02, Lon: river}
		metres = min(grid(from, north)+grid(north, to), grid(from, south)+grid(south, to))
	}
	return time.Duration(metres / 8 * float64(time.Second))
}

func bump(x, centre, spread float64) float64 {
	z := (x - centre) / spread
	return math.Exp(-z * z / 2)
}

func between(from, to wire.Place, share float64) wire.Place {
	return wire.Place{Lat: from.Lat + share*(to.Lat-from.Lat), Lon: from.Lon + share*(to.Lon-from.Lon)}
}

func (c *city) ride(from, to wire.Place, at float64) float64 {
	hour, slow := math.Mod(at/3600, 24), 0.0
	for step := range 10 {
		for _, jam := range c.jams {
			slow += bump(between(from, to, float64(step)/9).MetresTo(jam), 0, 2000) / 10
		}
	}
	rush := bump(hour, 19, 1.5) + 0.5*bump(hour, 13, 1)
	return emptyRoads(from, to).Seconds() * c.around((1+0.4*slow)*(1+0.6*rush)*c.weather[int(at-midnight)/86400], 0.12)
}

// A delivery is one order and all that will happen to it.
type delivery struct {
	Job
	Story
	riderFrom wire.Place
}

// day makes a day's orders, with peaks at lunch and dinner.
func (c *city) day(day, orders int) (all []delivery) {
	times := make([]float64, orders)
	for i := range times {
		hour := []float64{13 + c.random.NormFloat64(), 20 + 1.2*c.random.NormFloat64(), 9 + 14*c.random.Float64()}[c.random.IntN(3)]
		times[i] = midnight + 86400*float64(day) + 3600*min(hour, 23.9)
	}
	slices.Sort(times)
	for _, placed := range times {
		all = append(all, c.order(placed))
	}
	return all
}

func (c *city) order(placed float64) (d delivery) {
	k := c.kitchens[c.random.IntN(len(c.kitchens))]
	k.open = slices.DeleteFunc(k.open, func(until float64) bool { return until <= placed })
	slices.Sort(k.cooks)
	k.cooks[0] = max(k.cooks[0], placed) + c.around(k.recipe, 0.2)
	ready, door := k.cooks[0], c.near(k.at, 0.018)

	d.riderFrom = c.near(k.at, 0.007)
	assigned := placed + c.around(120, 0.6)
	there := assigned + c.ride(d.riderFrom, k.at, assigned)
	left := max(there, ready) + c.around(k.counter, 0.4)
	atDoor := left + c.ride(k.at, door, left)
	d.Story = Story{NearPickup: millis(there), PickedUp: millis(left), NearDropoff: millis(atDoor), Delivered: millis(atDoor + c.around(170, 0.4))}
	d.Order = wire.Order{State: wire.Accepted, Restaurant: k.id, Pickup: k.at, Dropoff: door, PlacedAt: millis(placed), AssignedAt: millis(assigned)}
	d.Basis = Basis{Load: len(k.open), Ride: emptyRoads(k.at, door).Seconds(), Imported: true, Unassigned: true}
	if k.open = append(k.open, left); k.button {
		d.Ready, k.open[len(k.open)-1] = millis(ready), ready
	}
	return d
}

// seenAt is the order and its rider's position, as a server would know them at a time.
func (d delivery) seenAt(now int64) (j Job, position wire.Fix) {
	j = d.Job
	along := func(from, to wire.Place, start, end int64) wire.Fix {
		return wire.Fix{TS: now, Place: between(from, to, min(float64(now-start)/float64(max(end-start, 1)), 1))}
	}
	if d.Ready != 0 && now >= d.Ready {
		j.State = wire.Ready
	}
	if now >= j.AssignedAt {
		j.Rider, position = "rider", along(d.riderFrom, j.Pickup, j.AssignedAt, d.NearPickup)
	}
	if now >= d.NearPickup {
		j.Near, j.NearAt = wire.AtPickup, d.NearPickup
	}
	if now >= d.PickedUp {
		j.State, position = wire.PickedUp, along(j.Pickup, j.Dropoff, d.PickedUp, d.NearDropoff)
	}
	if now >= d.NearDropoff {
		j.Near, j.NearAt = wire.AtDropoff, d.NearDropoff
	}
	j.DropOutdated()
	return j, position
}
