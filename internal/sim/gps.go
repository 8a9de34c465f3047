package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"tiffin/internal/wire"
)

// read takes a fix of a bike, with the faults that real receivers have.
func read(b *bike, now time.Time) wire.Fix {
	fix := wire.Fix{
		TS: now.UnixMilli(), Place: off(b.at, math.Abs(rand.NormFloat64())*1.5), Acc: float32(4 + rand.N(9)),
		Speed: float32(math.Round(b.speed*10) / 10), Bearing: float32(int(b.bearing)),
	}
	switch rand.N(300) {
	case 0: // a reflection, far off and sure of itself
		fix.Place = off(b.at, 500)
	case 1: // only a cell tower
		fix.Place, fix.Acc = off(b.at, 180), 600
	}
	return fix
}

// off is a place so far from p, in any direction.
func off(p wire.Place, metres float64) wire.Place {
	north, east := math.Sincos(2 * math.Pi * rand.Float64())
	round := func(degrees float64) float64 { return math.Round(degrees*1e6) / 1e6 }
	return wire.Place{
		Lat: round(p.Lat + north*metres/wire.MetresPerDegree),
		Lon: round(p.Lon + east*metres/wire.MetresPerDegree/math.Cos(p.Lat*math.Pi/180)),
	}
}
