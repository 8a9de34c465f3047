// Package snap matches fixes to roads with a hidden Markov model: as they arrive, for watchers, and over a whole track,
// for the distance ridden.
//
// The hidden state is a point on a directed edge, or being off the roads. A cost is the negative logarithm of a
// likelihood. Riding costs in proportion to its length, so one search from all of a fix's states finds the best way to
// each of the next fix's.
package snap

import (
	"math"

	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

const (
	perMetre  = 0.09 // of road
	backwards = 2    // times that, for a fix that slips back along its edge
	offRoad   = 1.8  // times that, for a straight line off the roads
	turnRound = 6    // at a junction or in the middle of a street
	crossing  = 8    // from the roads to off them, or back

	usualAcc = 8 // metres, for a fix that states none
	mapError = 5 // metres between a road's line and where people ride
	tail     = 4 // degrees of freedom of the error's t distribution: reflections put some fixes far out

	// A fix repeats most of the error of the one before. So it counts in full only after some metres, and each metre by
	// which the error changes has a cost, which is what tells a turn that the rider made from one that they passed.
	independent = 15
	drift       = 0.05
)

// off stands for the edge of a state that is on no road.
const off roads.Edge = -1

// A state is one explanation of a fix.
type state struct {
	edge   roads.Edge
	offset float32 // metres along it
	cost   float32 // above that of the best
	x, y   float32 // metres from the fix
}

// An observation is a fix, as the model weighs it.
type observation struct {
	wire.Place
	moved     float64 // metres from the last
	acc       float64
	deviation float64
	weight    float64
	east      float64 // metres in a degree of longitude
}

func observe(fix wire.Fix, last wire.Place, first bool) observation {
	acc := float64(fix.Acc)
	if fix.Acc == wire.Unknown {
		acc = usualAcc
	}
	o := observation{
		Place: fix.Place, acc: acc, weight: 1, east: wire.MetresPerDegree * math.Cos(fix.Lat*math.Pi/180),
		deviation: math.Sqrt(mapError*mapError + acc*acc*4/9), // two thirds of fixes lie within acc, which is 1.5 deviations
	}
	if !first {
		x, y := o.towards(last)
		o.moved = math.Sqrt(x*x + y*y)
		o.weight = min(o.moved/independent, 1)
	}
	return o
}

func (o *observation) towards(p wire.Place) (x, y float64) {
	degrees := p.Lon - o.Lon
	if math.Abs(degrees) > 180 { // across the antimeridian
		degrees -= math.Copysign(360, degrees)
	}
	return degrees * o.east, (p.Lat - o.Lat) * wire.MetresPerDegree
}

// misfit is the cost of the rider being so many metres from the fix.
func (o *observation) misfit(metres float64) float64 {
	z := metres / o.deviation
	return o.weight * (tail + 2) / 2 * math.Log(1+z*z/tail)
}
