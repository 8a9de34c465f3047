package wire

import (
	"math"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geo"
)

const (
	// MaxLat is the furthest from the equator that Redis can index, and so the limit on every store.
	MaxLat = 85.05112878
	// MetresPerDegree is the length of a degree of latitude, and the most that a degree of longitude can be.
	MetresPerDegree = 111_195.08

	meanEarthRadius = 6_371_008.8
)

// A Place is a point on the map, in WGS 84 degrees.
type Place struct {
	Lat float64 `json:"lat" minimum:"-85.05112878" maximum:"85.05112878"`
	Lon float64 `json:"lon" minimum:"-180" maximum:"180"`
}

// MetresTo is the great-circle distance to q.
func (p Place) MetresTo(q Place) float64 {
	// orb measures on the equatorial radius, which overstates most distances.
	metres := geo.DistanceHaversine(orb.Point{p.Lon, p.Lat}, orb.Point{q.Lon, q.Lat}) * (meanEarthRadius / orb.EarthRadius)
	if math.IsNaN(metres) { // between opposite points, rounding has orb take the root of a negative number
		return math.Pi * meanEarthRadius
	}
	return metres
}

// Rounded is p to seven decimals, which is a centimetre.
func (p Place) Rounded() Place {
	return Place{math.Round(p.Lat*1e7) / 1e7, math.Round(p.Lon*1e7) / 1e7}
}
