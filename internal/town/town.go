// Package town makes up a small city for the demo, in the form of an OpenStreetMap extract.
//
// The town is planned with straight lines, around a straight river: avenues cut the land into plots, roads cut those
// into districts, and streets cut those into blocks. The whole plan is then bent, which curves them all together.
package town

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/paulmach/osm"

	"tiffin/internal/extract"
)

const (
	bank         = 105     // metres from the middle of the river to the road on each side
	districtSize = 420_000 // square metres, at most
)

var avenues = []struct {
	line
	class, name, bridge string
}{
	{line{-150, cmplx.Rect(1, 1.5)}, "trunk", "Grand Trunk Road", "Monsoon Bridge"},
	{line{900, cmplx.Rect(1, 1.33)}, "primary", "Station Avenue", "Iron Bridge"},
	{line{-1150, cmplx.Rect(1, 1.7)}, "primary", "Temple Avenue", "Old Bridge"},
	{line{880i, cmplx.Rect(1, 0.06)}, "primary", "Hill Road", ""},
	{line{-820i, cmplx.Rect(1, -0.08)}, "secondary", "Harvest Road", ""},
}

// A plan is the town so far.
type plan struct {
	random    *rand.Rand
	roads     []road
	drawing   drawing
	named     map[string]int // how many of each kind of thing
	districts int
}

// Generate makes the town, which is the same each time.
func Generate() extract.Objects {
	p := &plan{random: rand.New(rand.NewPCG(1, 7)), named: map[string]int{}, drawing: drawing{junctions: map[point]osm.NodeID{}}}
	p.drawing.node(150-330i, "place", "city", "name", "Annapuram")
	p.river()
	for _, side := range []point{1, -1} {
		p.bank(side)
	}
	for _, a := range avenues {
		if a.bridge != "" {
			half := scaled(a.direction, bank/imag(a.direction))
			p.roads = append(p.roads, road{a.through - half, a.through + half, []string{"highway", a.class, "name", a.bridge, "bridge", "yes"}})
		}
	}
	p.drawing.network(p.roads)
	return p.drawing.objects
}

func (p *plan) between(low, high float64) float64 { return low + p.random.Float64()*(high-low) }

func (p *plan) river() {
	const length = 7000
	var water []point
	for _, side := range []point{1, -1} {
		for x := -length; x <= length; x += 50 {
			east := float64(x)
			water = append(water, side*complex(east, (52+14*math.Sin(east/310)+6*math.Sin(east/130))*min(1, (length-math.Abs(east))/3000)))
		}
	}
	p.drawing.area(plot{-2300 - bank*1i, 2300 - bank*1i, 2300 + bank*1i, -2300 + bank*1i}, "landuse", "grass")
	p.drawing.area(water, "natural", "water")
	p.drawing.way(p.drawing.trace(-3000, 3000), "waterway", "river", "name", "Neela River")
}

// bank lays out the land on one side of the river.
func (p *plan) bank(side point) {
	plots := []plot{{side * (-4200 + bank*1i), side * (4200 + bank*1i), side * (4200 + 3200i), side * (-4200 + 3200i)}}
	from, to := plots[0].side(0)
	p.roads = append(p.roads, road{from, to, []string{"highway", "secondary", "name", map[point]string{1: "North Bank", -1: "South Bank"}[side]}})
	for _, a := range avenues {
		var pieces []plot
		for _, whole := range plots {
			pieces = append(pieces, p.divide(whole, a.line, a.class, a.name)...)
		}
		plots = pieces
	}
	for _, land := range plots {
		p.settle(land)
	}
}

// divide builds a road across a plot, and returns the one or two plots that are left.
func (p *plan) divide(whole plot, along line, class, name string) []plot {
	left, right, ends := whole.cut(along)
	if ends == nil {
		return []plot{whole}
	}
	if class != "" {
		p.roads = append(p.roads, road{ends[0], ends[1], []string{"highway", class, "name", name}})
	}
	return []plot{left, right}
}

// remoteness is 0 in the middle of the town, and 1 at its edge.
func remoteness(at point) float64 { return math.Hypot(real(at)/2350, imag(at)/1700) }

// settle halves a plot until it is a district or countryside, and returns whether any of it is town. A road is
// built only where it has town beside it.
func (p *plan) settle(land plot) (town bool) {
	if land.area() <= districtSize {
		if town = remoteness(land.centre()) < 1; town {
			p.district(land)
		} else {
			p.countryside(land)
		}
		return town
	}
	across := line{land.centre(), land.front().direction * cmplx.Rect(1, math.Pi/2+p.between(-0.16, 0.16))}
	left, right, ends := land.cut(across.shifted(p.between(-0.1, 0.1) * math.Sqrt(land.area())))
	if a, b := p.settle(left), p.settle(right); !a && !b || remoteness((ends[0]+ends[1])/2) > 1.12 {
		return a || b
	}
	class := "tertiary"
	if land.area() > 3*districtSize {
		class = "secondary"
	}
	p.roads = append(p.roads, road{ends[0], ends[1], []string{"highway", class, "name", p.name("road")}})
	return true
}

// countryside is fields and woods, which thin out away from the town.
func (p *plan) countryside(land plot) {
	switch {
	case remoteness(land.centre()) > p.between(1.25, 1.75):
	case land.area() > 45_000:
		left, right := p.halve(land)
		p.countryside(left)
		p.countryside(right)
	case math.Sin(real(land.centre())/430+2)*math.Sin(imag(land.centre())/380) > 0.4: // woods stand together
		p.drawing.area(land, "natural", "wood")
	case p.random.IntN(4) > 0 && land.inset(7).area() > 0:
		p.drawing.area(land.inset(7), "landuse", "farmland")
	}
}
