// Package mdrp runs the planner over an instance of the Meal Delivery Routing Problem (Reyes, Erera, Savelsbergh,
// Sahasrabudhe and O'Neil, 2018): it reads the instance, plays its day a minute at a time, and writes the solution.
package mdrp

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"tiffin/dispatch/planner"
)

const (
	lastMinute = 31 * 24 * 60
	farthest   = 20_000_000 // metres from the origin: enough for any map projection
	start      = "0"        // what a solution calls the place where a courier's shift starts
)

// Instance is a day of orders and shifts. Its times are whole minutes.
type Instance struct {
	Orders                        []Order
	Couriers                      []Courier
	Speed                         float64 // metres a minute
	PickupService, DropoffService float64 // minutes
}

// Place is a restaurant, a customer's door (named as the order is) or a courier's start (named as the courier is).
type Place struct {
	Name string
	At   planner.Point
}

// Order is one customer's food.
type Order struct {
	Place
	Restaurant    Place
	Placed, Ready int
}

// Courier is one shift.
type Courier struct {
	Place
	On, Off int
}

// Read reads the four files of an instance's folder.
func Read(dir string) (*Instance, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("the instance must be a folder: %w", err)
	}
	read := func(name string, each func(*row), columns ...string) error {
		for _, extension := range []string{".txt", ".tsv", ".csv"} {
			for _, file := range files {
				if strings.EqualFold(file.Name(), name+extension) {
					return readTable(filepath.Join(dir, file.Name()), columns, each)
				}
			}
		}
		return fmt.Errorf("%s has no %s.txt", dir, name)
	}
	in, restaurants, kinds := &Instance{}, map[string]Place{}, map[string]string{}
	place := func(r *row) Place {
		kind, name := r.columns[0], r.cells[0]
		if name == start || strings.ContainsFunc(name, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }) {
			r.fail("%s %.40q needs another name: a solution cannot hold %s or a name with a space", kind, name, start)
		} else if other := kinds[name]; other != "" {
			r.fail("%s %.40q has the name of an earlier %s", kind, name, other)
		}
		kinds[name] = kind
		return Place{name, planner.Point{X: r.number(1, -farthest, farthest), Y: r.number(2, -farthest, farthest)}}
	}
	err = cmp.Or(
		read("restaurants", func(r *row) { restaurants[r.cells[0]] = place(r) }, "restaurant", "x", "y"),
		read("orders", func(r *row) {
			restaurant, known := restaurants[r.cells[4]]
			if !known {
				r.fail("restaurant %.40q is not among the restaurants", r.cells[4])
			}
			in.Orders = append(in.Orders, Order{place(r), restaurant, r.minute(3), r.minute(5)})
		}, "order", "x", "y", "placement_time", "restaurant", "ready_time"),
		read("couriers", func(r *row) {
			c := Courier{place(r), r.minute(3), r.minute(4)}
			if c.Off < c.On {
				r.fail("off_time %d is before on_time %d", c.Off, c.On)
			}
			in.Couriers = append(in.Couriers, c)
		}, "courier", "x", "y", "on_time", "off_time"),
		read("instance_parameters", func(r *row) {
			if in.Speed != 0 {
				r.fail("there must be only one line of parameters")
			}
			in.Speed, in.PickupService, in.DropoffService = r.number(0, 10, 100_000), r.number(1, 0, 600), r.number(2, 0, 600)
		}, "meters_per_minute", "pickup service minutes", "dropoff service minutes"),
	)
	if err == nil && in.Speed == 0 {
		err = fmt.Errorf("%s has no line below its header", filepath.Join(dir, "instance_parameters.txt"))
	}
	return in, err
}

// Table implements planner.Travel by the problem's rule: a straight line, rounded up to whole minutes.
func (in *Instance) Table(from, to []planner.Point) []time.Duration {
	table := make([]time.Duration, 0, len(from)*len(to))
	for _, a := range from {
		for _, b := range to {
			table = append(table, time.Duration(in.ride(a, b))*time.Minute)
		}
	}
	return table
}

func (in *Instance) ride(a, b planner.Point) int {
	dx, dy := a.X-b.X, a.Y-b.Y
	return int(math.Ceil(math.Sqrt(float64(dx*dx)+float64(dy*dy)) / in.Speed))
}
