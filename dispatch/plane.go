package dispatch

import (
	"math"
	"slices"
	"time"

	"tiffin/dispatch/planner"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

const earthRadius = wire.MetresPerDegree * 180 / math.Pi

// A vector points from the centre of the Earth. Unlike degrees, it has no date line and no poles.
type vector [3]float64

func vectorTo(p wire.Place) vector {
	sinLat, cosLat := math.Sincos(p.Lat * math.Pi / 180)
	sinLon, cosLon := math.Sincos(p.Lon * math.Pi / 180)
	return vector{cosLat * cosLon, cosLat * sinLon, sinLat}
}

func (v vector) place() wire.Place {
	return wire.Place{Lat: math.Atan2(v[2], math.Hypot(v[0], v[1])) * 180 / math.Pi, Lon: math.Atan2(v[1], v[0]) * 180 / math.Pi}
}

func (v vector) dot(w vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

// plus is v + k·w.
func (v vector) plus(k float64, w vector) vector {
	return vector{v[0] + k*w[0], v[1] + k*w[1], v[2] + k*w[2]}
}

// A plane is a stereographic map for the planner. Distances are true at its centre, and 0.6% long 1,000 km away.
type plane struct{ up, east, north vector }

func planeAt(centre wire.Place) plane {
	return plane{vectorTo(centre), vectorTo(wire.Place{Lon: centre.Lon + 90}), vectorTo(wire.Place{Lat: centre.Lat + 90, Lon: centre.Lon})}
}

func (p plane) point(at wire.Place) planner.Point {
	v := vectorTo(at)
	scale := 2 * earthRadius / max(1+v.dot(p.up), 0.01) // a wrong address on the far side of the Earth stays finite
	return planner.Point{X: scale * v.dot(p.east), Y: scale * v.dot(p.north)}
}

func (p plane) place(at planner.Point) wire.Place {
	x, y := at.X/(2*earthRadius), at.Y/(2*earthRadius)
	return vector{}.plus(1-x*x-y*y, p.up).plus(2*x, p.east).plus(2*y, p.north).place()
}

// travel gives the planner the router's times: by road where there is a graph, and else from the straight line.
type travel struct {
	plane
	router *roads.Router
}

func (t travel) Table(from, to []planner.Point) []time.Duration {
	places := make([]wire.Place, 0, len(from)+len(to))
	for _, at := range slices.Concat(from, to) {
		places = append(places, t.place(at))
	}
	return t.router.Table(places[:len(from)], places[len(from):])
}
