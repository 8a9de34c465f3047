package eta

import (
	"fmt"
	"math"

	"tiffin/internal/wire"
)

// Basis is what was known of an order when it was placed, and is kept until it has been learned from.
type Basis struct {
	Load       int     `json:"load"`       // other orders in the kitchen
	Ride       float64 `json:"ride"`       // seconds from pickup to door on empty roads
	Imported   bool    `json:"imported"`   // and so accepted already
	Unassigned bool    `json:"unassigned"` // so a rider had to be found
	ETA        int64   `json:"eta"`        // the first
}

// A Job is an order to be estimated.
type Job struct {
	wire.Order
	Basis Basis
}

// parts are the stretches of an order's time, in seconds but for the last two.
type parts struct {
	accept   part // from placing to the restaurant's accepting
	cook     part // from then, or from the stated ready_at, until the food is ready
	find     part // how long ready food waits for a rider who had to be found
	counter  part // from when both are there until the rider leaves
	handover part // from near the door to delivered
	pace     part // the logarithm of riding time over that on empty roads
	margin   part // of the promise, as a share of the time that is uncertain
}

const (
	areaSize = 0.025 // degrees: under 3 km
	citySize = 1
	lead     = 600 // seconds of notice with which a rider is usually on time
)

func square(p wire.Place, size float64) string {
	return fmt.Sprint(math.Floor(p.Lat/size), ",", math.Floor(p.Lon/size))
}

func (j Job) parts() parts {
	kitchen := "id " + j.Restaurant
	if j.Restaurant == "" {
		kitchen = fmt.Sprintf("%.4f,%.4f", j.Pickup.Lat, j.Pickup.Lon)
	}
	city, hour := square(j.Pickup, citySize), fmt.Sprint(" h", max(j.PlacedAt, j.ReadyAt)/3_600_000%24)
	from, to := square(j.Pickup, areaSize), square(j.Dropoff, areaSize)
	byKitchen := func(name string, x, all, each float64) []term {
		return []term{{name + " all", x, all}, {name + " " + kitchen, x, each}}
	}
	byArea := func(name, area string, x, spread float64) []term {
		return []term{
			{name + " city " + city, x, spread},
			{name + " city " + city + hour, x, spread},
			{name + " " + area, x, spread},
			{name + " " + area + hour, x, spread / 2},
		}
	}
	load := float64(j.Basis.Load)
	p := parts{
		accept:   part{60, 45, byKitchen("accept", 1, 30, 45)},
		cook:     part{720 + 30*load, 180, append(byKitchen("cook", 1, 180, 360), byKitchen("queue", load, 20, 50)...)},
		find:     part{60, 150, byArea("find", from, 1, 60)},
		counter:  part{90, 45, byKitchen("counter", 1, 30, 45)},
		handover: part{150, 75, []term{{"handover all", 1, 45}, {"handover " + to, 1, 60}}},
		pace:     part{0.2, 0.2, append(byArea("pace", from, 1, 0.15), term{"pace to " + to, 1, 0.15})},
		margin:   part{0.3, 0, []term{{"margin " + city, 1, 0.1}}},
	}
	if j.ReadyAt != 0 {
		p.cook = part{0, 120, append(byKitchen("slip", 1, 90, 180), byKitchen("slip queue", load, 15, 30)...)}
		if haste := 1 - float64(j.ReadyAt-j.PlacedAt)/1000/lead; haste > 0 {
			p.find.usual += 360 * min(haste, 1)
			p.find.terms = append(p.find.terms, term{"haste " + city, min(haste, 1), 180})
		}
	}
	return p
}

// keys names the weights that an order's estimate needs.
func (p parts) keys() (keys []string) {
	for _, one := range []part{p.accept, p.cook, p.find, p.counter, p.handover, p.pace, p.margin} {
		for _, t := range one.terms {
			keys = append(keys, t.key)
		}
	}
	return keys
}

// cooked reports whether the food was ready before the order was placed.
func (j Job) cooked() bool { return j.ReadyAt != 0 && j.ReadyAt <= j.PlacedAt }

// uncertain is the time, in seconds, that the first estimate could be wrong about. An order for tonight is no less
// sure than one for now.
func (j Job) uncertain() float64 {
	return max(seconds(j.Basis.ETA)-max(seconds(j.PlacedAt), seconds(j.ReadyAt)-lead), 60)
}

func seconds(millis int64) float64 { return float64(millis) / 1000 }
func millis(seconds float64) int64 { return int64(math.Round(seconds)) * 1000 }
