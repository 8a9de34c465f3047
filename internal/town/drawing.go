package town

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/wire"
)

// middle is where the town is put on the globe. It has nothing to do with what is really there.
var middle = wire.Place{Lat: 17.73, Lon: 83.29}

// A road is straight on the plan. Its tags are keys and values in turn.
type road struct {
	from, to point
	tags     []string
}

// A drawing is the extract so far.
type drawing struct {
	objects   extract.Objects
	junctions map[point]osm.NodeID // by their places, to the nearest metre
}

// bend puts a point of the plan on the globe.
func bend(p point) wire.Place {
	x, y := real(p), imag(p)
	meander := (210*math.Sin(x/720+0.6) + 35*math.Sin(x/290)) * math.Exp(-y*y/2e6)
	p += complex(85*math.Sin(y/560+x/1500), meander+55*math.Sin(x/830+y/900))
	p *= cmplx.Rect(1/wire.MetresPerDegree, -0.22)
	return wire.Place{Lat: middle.Lat + imag(p), Lon: middle.Lon + real(p)/math.Cos(middle.Lat*math.Pi/180)}
}

func tagsOf(pairs []string) (tags osm.Tags) {
	for pair := range slices.Chunk(pairs, 2) {
		tags = append(tags, osm.Tag{Key: pair[0], Value: pair[1]})
	}
	return tags
}

func (d *drawing) node(at point, tags ...string) osm.WayNode {
	place, id := bend(at), osm.NodeID(len(d.objects)+1)
	d.objects = append(d.objects, &osm.Node{ID: id, Lat: place.Lat, Lon: place.Lon, Tags: tagsOf(tags), Visible: true})
	return osm.WayNode{ID: id}
}

func (d *drawing) way(nodes osm.WayNodes, tags ...string) {
	d.objects = append(d.objects, &osm.Way{ID: osm.WayID(len(d.objects) + 1), Nodes: nodes, Tags: tagsOf(tags), Visible: true})
}

// trace makes the nodes between two points, of which there are enough for a smooth bend.
func (d *drawing) trace(from, to point) (nodes osm.WayNodes) {
	steps := math.Ceil(cmplx.Abs(to-from) / 55)
	for i := 1.0; i < steps; i++ {
		nodes = append(nodes, d.node(from+scaled(to-from, i/steps)))
	}
	return nodes
}

func (d *drawing) area(outline plot, tags ...string) {
	var nodes osm.WayNodes
	for i := range outline {
		nodes = append(append(nodes, d.node(outline[i])), d.trace(outline.side(i))...)
	}
	d.way(append(nodes, nodes[0]), tags...)
}

func (d *drawing) junction(at point) osm.WayNode {
	key := complex(math.Round(real(at)), math.Round(imag(at)))
	if d.junctions[key] == 0 {
		d.junctions[key] = d.node(at).ID
	}
	return osm.WayNode{ID: d.junctions[key]}
}

// network draws the roads, with a shared node wherever two meet. All but the main roads end at their last junctions.
func (d *drawing) network(roads []road) {
	stops := make([][]point, len(roads))
	for i, a := range roads {
		for j, b := range roads[:i] {
			if at, ok := meet(a, b); ok {
				stops[i], stops[j] = append(stops[i], at), append(stops[j], at)
			}
		}
	}
	for i, r := range roads {
		if r.tags[1] == "trunk" || r.tags[1] == "primary" {
			stops[i] = append(stops[i], r.from, r.to)
		}
		slices.SortFunc(stops[i], func(a, b point) int { return cmp.Compare(cmplx.Abs(a-r.from), cmplx.Abs(b-r.from)) })
		var nodes osm.WayNodes
		for j, stop := range stops[i] {
			if j > 0 {
				nodes = append(nodes, d.trace(stops[i][j-1], stop)...)
			}
			nodes = append(nodes, d.junction(stop))
		}
		if nodes = slices.Compact(nodes); len(nodes) > 1 {
			d.way(nodes, r.tags...)
		}
	}
}

// meet is where two roads cross or touch.
func meet(a, b road) (point, bool) {
	const slack = 1e-6
	cross := func(p, q point) float64 { return real(p)*imag(q) - imag(p)*real(q) }
	u, v, gap := a.to-a.from, b.to-b.from, b.from-a.from
	s, t := cross(gap, v)/cross(u, v), cross(gap, u)/cross(u, v)
	return a.from + scaled(u, s), math.Abs(cross(u, v)) > 1 && min(s, t) > -slack && max(s, t) < 1+slack
}
