package town

import (
	"math"
	"math/cmplx"
)

// district fills a plot with a grid of its own, which follows its longest side. A few are parks instead.
func (p *plan) district(land plot) {
	if p.districts++; p.districts%11 == 4 {
		p.drawing.area(land.inset(8), "leisure", "park", "name", p.name("park"))
		p.drawing.area(blob(land.centre()+land.front().direction*110, 0.12*math.Sqrt(land.area()), p.between(0, 7)), "natural", "water")
		return
	}
	p.drawing.area(land, "landuse", "residential")
	if p.districts%2 == 0 {
		p.drawing.node(land.centre(), "place", "suburb", "name", p.name("district"))
	}
	front, spacing := land.front(), p.between(62, 80)*(1+remoteness(land.centre())/2)
	crossings := p.parallels(land, line{front.through, front.direction * cmplx.Rect(1, math.Pi/2+p.between(-0.08, 0.08))}, 1.5*spacing)
	names := make([]string, len(crossings))
	for i := range names {
		names[i] = p.name("street")
	}
	rest := land
	for _, street := range p.parallels(land, front, spacing) {
		pieces := p.divide(rest, street, "residential", p.name("street"))
		rest = pieces[0]
		p.row(pieces[1], crossings, names)
	}
	p.row(rest, crossings, names)
}

// parallels are lines across a plot, from right to left, about so far apart.
func (p *plan) parallels(land plot, to line, spacing float64) (lines []line) {
	low, high := land.reach(to)
	strips := math.Round((high - low) / spacing)
	for i := 1.0; i < strips; i++ {
		lines = append(lines, to.shifted(low+(high-low)*(i+p.between(-0.16, 0.16))/strips))
	}
	return lines
}

// row cuts the land between two streets into blocks. Not every cross street goes through.
func (p *plan) row(rest plot, crossings []line, names []string) {
	for i, crossing := range crossings {
		if left, right, _ := rest.cut(crossing); min(left.area(), right.area()) > 2500 && p.random.IntN(5) > 0 {
			p.divide(rest, crossing, "residential", names[i])
			p.block(right)
			rest = left
		}
	}
	p.block(rest)
}

func (p *plan) block(land plot) {
	inner := land.inset(11)
	if inner.area() < 300 {
		return
	}
	switch luck := p.random.IntN(100); {
	case luck < 2:
		p.drawing.area(land.inset(5), "leisure", "park", "name", p.name("green"))
	case luck < 6:
		p.drawing.area(land.inset(5), "leisure", "park")
	case luck < 8:
		p.drawing.area(land, "amenity", "school")
		p.build(inner, 3000)
	case remoteness(land.centre()) < p.between(0, 0.45):
		p.drawing.area(land, "landuse", "retail")
		p.build(inner, 2400)
	default:
		p.build(inner, 1500)
	}
}

// halve cuts a plot across its longest side, near the middle.
func (p *plan) halve(land plot) (left, right plot) {
	across := line{land.centre(), land.front().direction * 1i}
	left, right, _ = land.cut(across.shifted(p.between(-0.12, 0.12) * math.Sqrt(land.area())))
	return left, right
}

// build halves a block into lots of at most so many square metres, and puts a building on most of them.
func (p *plan) build(land plot, lot float64) {
	if land.area() > lot {
		left, right := p.halve(land)
		p.build(left, lot)
		p.build(right, lot)
	} else if walls := land.inset(p.between(1.5, 5)); walls.area() > 150 && p.random.Float64() > 0.1+remoteness(land.centre())/4 {
		p.drawing.area(walls, "building", "yes")
	}
}
