package sim

import (
	"cmp"
	"math"
	"math/rand/v2"

	"tiffin/internal/wire"
)

// block is the metres from one street to the next.
const block = 80

// origin is in Visakhapatnam. The streets stretch north and west of it, away from the sea.
var origin = wire.Place{Lat: 17.72, Lon: 83.30}

// A spot is a point on a street, in metres from the origin.
type spot struct{ north, west int }

// streets are a square grid, with so many corners on a side.
type streets int

// streetsFor grows with the fleet, so that a free rider is never far away.
func streetsFor(riders int) streets { return streets(4 + 2*math.Sqrt(float64(riders))) }

func (s streets) anyCorner() spot { return spot{rand.N(int(s)) * block, rand.N(int(s)) * block} }

// cornerNear is another corner, a few blocks away.
func (s streets) cornerNear(corner spot) spot {
	shift := func(metres int) int { return min(max(metres+(rand.N(7)-3)*block, 0), (int(s)-1)*block) }
	for {
		if near := (spot{shift(corner.north), shift(corner.west)}); near != corner {
			return near
		}
	}
}

// towards is where a rider is after so many metres on the way to a corner. They turn only at corners.
func (s spot) towards(corner spot, metres int) spot {
	for range metres {
		north, west := float64(corner.north-s.north), float64(corner.west-s.west)
		if s.north%block != 0 || s.west%block == 0 && math.Abs(north) > math.Abs(west) {
			s.north += cmp.Compare(north, 0)
		} else {
			s.west += cmp.Compare(west, 0)
		}
	}
	return s
}

// place is the spot on the map, as a receiver finds it whose error is typically so many metres each way.
func (s spot) place(noise float64) wire.Place {
	degrees := func(metres int) float64 { return (float64(metres) + rand.NormFloat64()*noise) / wire.MetresPerDegree }
	round := func(d float64) float64 { return math.Round(d*1e6) / 1e6 }
	return wire.Place{
		Lat: round(origin.Lat + degrees(s.north)),
		Lon: round(origin.Lon - degrees(s.west)/math.Cos(origin.Lat*math.Pi/180)),
	}
}
