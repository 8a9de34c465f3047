package roads

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/wire"
)

// longestPiece is in metres. Two nodes further apart than this are a mistake in the map, and the way is cut there.
const longestPiece = 50_000

// A builder holds the part of an extract that a vehicle can use.
type builder struct {
	*Graph
	profile   profile
	ways      []way
	ids       []osm.NodeID // sorted
	nodes     []node       // of ids
	junctions int32
}

type way struct {
	road
	id    osm.WayID
	nodes []osm.NodeID
}

type node struct {
	lat, lon int32
	junction int32  // from 1, once it has one
	shared   bool   // by several ways, or by one way twice
	wayEnd   bool   // some way begins or ends here
	passage  access // untagged if the extract lacks the node
}

// Build reads the roads of an extract. It leaves out what is missing or makes no sense, so the graph may be empty.
func Build(ctx context.Context, source extract.Source, vehicle Vehicle) (*Graph, error) {
	p, known := profiles[vehicle]
	if !known {
		return nil, fmt.Errorf("%q is not a vehicle", vehicle)
	}
	b := &builder{Graph: &Graph{}, profile: p}
	if err := source.Scan(ctx, osm.TypeWay, b.readWay); err != nil {
		return nil, err
	}
	b.listNodes()
	if err := source.Scan(ctx, osm.TypeNode, b.readNode); err != nil {
		return nil, err
	}
	for _, w := range b.ways {
		b.cut(w)
	}
	b.ways = nil
	b.markEnclaves(b.junctions)
	rules := newRestrictions(b)
	if err := source.Scan(ctx, osm.TypeRelation, rules.read); err != nil {
		return nil, err
	}
	b.connect(rules)
	b.markUses()
	b.index()
	return b.Graph, nil
}

func (b *builder) readWay(o osm.Object) {
	w := o.(*osm.Way)
	if r, usable := b.profile.road(w.Tags); usable {
		nodes := slices.Compact(w.Nodes.NodeIDs())
		b.ways, b.ids = append(b.ways, way{r, w.ID, nodes}), append(b.ids, nodes...)
	}
}

func (b *builder) listNodes() {
	slices.Sort(b.ids)
	for i, id := range b.ids {
		if i > 0 && id == b.ids[i-1] {
			b.nodes[len(b.nodes)-1].shared = true
		} else {
			b.nodes = append(b.nodes, node{})
		}
	}
	b.ids = slices.Compact(b.ids)
	for _, w := range b.ways {
		if len(w.nodes) > 1 {
			b.node(w.nodes[0]).wayEnd, b.node(w.nodes[len(w.nodes)-1]).wayEnd = true, true
		}
	}
}

// node is nil if no road has that node.
func (b *builder) node(id osm.NodeID) *node {
	if i, found := slices.BinarySearch(b.ids, id); found {
		return &b.nodes[i]
	}
	return nil
}

func (b *builder) readNode(o osm.Object) {
	read := o.(*osm.Node)
	if n := b.node(read.ID); n != nil && onMap(wire.Place{Lat: read.Lat, Lon: read.Lon}) {
		n.lat, n.lon = int32(math.Round(read.Lat*unitsPerDegree)), int32(math.Round(read.Lon*unitsPerDegree))
		n.passage = b.profile.passage(read.Tags)
	}
}

func (n *node) place() wire.Place { return point{lat: n.lat, lon: n.lon}.place() }

// A stop is a node as one way meets it.
type stop struct {
	*node
	passage access
}

// cut divides a way into segments: at junctions, at barriers, and where nodes are missing.
func (b *builder) cut(w way) {
	var run []stop
	for i, id := range w.nodes {
		n := stop{node: b.node(id)}
		if n.passage = n.node.passage; n.passage != untagged && n.wayEnd && 0 < i && i < len(w.nodes)-1 {
			n.passage = allowed // a barrier that is drawn where a side road meets this one is the side road's
		}
		if len(run) > 0 && (n.passage == untagged || !joinable(run[len(run)-1].node, n.node)) {
			b.addSegment(w, run)
			run = run[:0]
		}
		if n.passage == untagged {
			continue
		}
		if run = append(run, n); n.shared || n.passage != allowed {
			b.addSegment(w, run)
			run = append(run[:0], n)
		}
	}
	b.addSegment(w, run)
}

func joinable(a, b *node) bool {
	return a.place().MetresTo(b.place()) <= longestPiece && math.Abs(a.place().Lon-b.place().Lon) < 180
}

func (b *builder) addSegment(w way, run []stop) {
	if len(run) < 2 {
		return
	}
	from, to := run[0], run[len(run)-1]
	s := segment{
		way: w.id, ends: [2]int32{b.junction(from), b.junction(to)}, first: int32(len(b.points)), last: int32(len(b.points) + len(run) - 1),
		open: w.open, local: w.local || from.passage == localOnly || to.passage == localOnly,
	}
	metres := 0.0
	for i, n := range run {
		metres += run[max(i-1, 0)].place().MetresTo(n.place())
		b.points = append(b.points, point{n.lat, n.lon, float32(metres)})
	}
	s.ms = int32(min(max(1, math.Round(metres/w.kmh*3600)), never/2))
	b.segments = append(b.segments, s)
}

// junction numbers a node. Each road that comes to a barrier ends at a junction of its own.
func (b *builder) junction(n stop) int32 {
	if n.passage == denied {
		b.junctions++
		return b.junctions - 1
	}
	if n.junction == 0 {
		b.junctions++
		n.junction = b.junctions
	}
	return n.junction - 1
}
