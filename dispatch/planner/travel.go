package planner

import (
	"math"
	"time"
)

// Point is a place on a plane, in metres.
type Point struct{ X, Y float64 }

// Distance is the straight line to q, in metres.
func (p Point) Distance(q Point) float64 {
	dx, dy := p.X-q.X, p.Y-q.Y
	return math.Sqrt(float64(dx*dx) + float64(dy*dy)) // the conversions forbid fusing, so every processor agrees
}

// Travel tells how long riding takes. The planner asks only about places that are near each other, a table at a time.
type Travel interface {
	// Table returns the time from from[i] to to[j] at index i*len(to)+j. It need not be the same both ways.
	Table(from, to []Point) []time.Duration
}
