package mdrp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// Solution is what the couriers did.
type Solution struct {
	Bundles     []Bundle
	Moves       []Move // each courier's are in sequence
	Undelivered []string
}

// Bundle is the orders of one pickup, in drop-off sequence.
type Bundle struct {
	Courier         string
	Decided, Pickup int
	Orders          []Delivery
}

// Delivery is an order and the minute of its drop-off.
type Delivery struct {
	*Order
	Dropoff int
}

// Move is a ride between two named places.
type Move struct {
	Courier   string
	Departure int
	From, To  string
}

// Summary is a solution's figures. The means are in minutes, over the delivered orders.
type Summary struct {
	Orders          int     `json:"orders"`
	Undelivered     int     `json:"undelivered"`
	ClickToDoor     float64 `json:"click_to_door"`
	ReadyToPickup   float64 `json:"ready_to_pickup"`
	OrdersPerBundle float64 `json:"orders_per_bundle"`
}

// Summary works out the figures.
func (s *Solution) Summary() Summary {
	var delivered, toDoor, toPickup int
	for _, b := range s.Bundles {
		for _, o := range b.Orders {
			delivered, toDoor, toPickup = delivered+1, toDoor+o.Dropoff-o.Placed, toPickup+b.Pickup-o.Ready
		}
	}
	mean := func(sum, n int) float64 { return math.Round(1e4*float64(sum)/float64(max(1, n))) / 1e4 }
	return Summary{
		Orders: delivered + len(s.Undelivered), Undelivered: len(s.Undelivered),
		ClickToDoor: mean(toDoor, delivered), ReadyToPickup: mean(toPickup, delivered), OrdersPerBundle: mean(delivered, len(s.Bundles)),
	}
}

// Write writes the three solution files into a folder.
func (s *Solution) Write(dir string) error {
	assignments := []byte("assignment_time pickup_time courier orders\n")
	orders := []byte("order placement_time ready_time pickup_time dropoff_time courier\n")
	for _, b := range s.Bundles {
		assignments = fmt.Appendf(assignments, "%d %d %s", b.Decided, b.Pickup, b.Courier)
		for _, o := range b.Orders {
			assignments = fmt.Appendf(assignments, " %s", o.Name)
			orders = fmt.Appendln(orders, o.Name, o.Placed, o.Ready, b.Pickup, o.Dropoff, b.Courier)
		}
		assignments = append(assignments, '\n')
	}
	couriers := []byte("courier departure_time origin destination\n")
	for _, m := range slices.SortedStableFunc(slices.Values(s.Moves), func(a, b Move) int { return cmp.Compare(a.Courier, b.Courier) }) {
		couriers = fmt.Appendln(couriers, m.Courier, m.Departure, m.From, m.To)
	}
	write := func(name string, text []byte) error {
		return os.WriteFile(filepath.Join(dir, "solution_info_"+name+".txt"), text, 0o666)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return errors.Join(write("assignments", assignments), write("orders", orders), write("couriers", couriers))
}
