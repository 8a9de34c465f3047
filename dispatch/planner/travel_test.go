package planner

import "time"

// StraightLine is Travel as the crow flies, at a speed in metres a second.
type StraightLine float64

// Table implements Travel.
func (speed StraightLine) Table(from, to []Point) []time.Duration {
	table := make([]time.Duration, 0, len(from)*len(to))
	for _, a := range from {
		for _, b := range to {
			table = append(table, time.Duration(a.Distance(b)/float64(speed)*float64(time.Second)))
		}
	}
	return table
}
