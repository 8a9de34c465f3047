package basemap

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/osm"

	"tiffin/internal/extract"
)

// A loader reads an extract backwards, from relations to nodes, so that it keeps only what will be drawn.
type loader struct {
	*Map
	nameIDs   map[string]uint32
	relations []relation
	members   map[osm.WayID]span // the ways that those are made of
	ways      []way
	refs      []osm.NodeID // every way's nodes, end to end
	nodes     []osm.NodeID // the same, sorted and each once
	places    [][2]int32   // of each of those; zero for one that the extract lacks

	objects  int
	reported time.Time
}

type span struct{ from, to int } // of refs

type way struct {
	look
	span
}

type relation struct {
	look
	outer, inner []osm.WayID
}

// Load makes a map of an extract, or of as much of each shape as the extract holds.
func Load(ctx context.Context, source extract.Source) (*Map, error) {
	l := &loader{Map: &Map{names: []string{""}}, nameIDs: map[string]uint32{"": 0}, members: map[osm.WayID]span{}, reported: time.Now()}
	scan := func(only osm.Type, visit func(osm.Object)) error {
		return source.Scan(ctx, only, func(o osm.Object) { l.progress(string(only) + "s"); visit(o) })
	}
	if err := scan(osm.TypeRelation, l.readRelation); err != nil {
		return nil, err
	}
	if err := scan(osm.TypeWay, l.readWay); err != nil {
		return nil, err
	}
	l.nodes = slices.Compact(slices.Sorted(slices.Values(l.refs)))
	l.places = make([][2]int32, len(l.nodes))
	if err := scan(osm.TypeNode, l.readNode); err != nil {
		return nil, err
	}
	if !l.build() {
		return nil, errors.New("the extract holds no streets: it may be empty, or cut short")
	}
	l.shapes = slices.Clone(l.shapes) // without the room to grow
	return l.Map, nil
}

func (l *loader) progress(stage string) {
	if l.objects++; l.objects%4096 == 0 && time.Since(l.reported) > 5*time.Second {
		l.reported = time.Now()
		slog.Info("loading the base map", "stage", stage, "objects", l.objects)
	}
}

func (l *loader) lookOf(k kind, tags osm.Tags) look {
	var name string
	if kinds[k].named > 0 {
		name = nameOf(tags)
	}
	id, known := l.nameIDs[name]
	if !known {
		id, name = uint32(len(l.names)), strings.Clone(name)
		l.nameIDs[name], l.names = id, append(l.names, name)
	}
	return look{k, levelOf(tags), id}
}

func (l *loader) readRelation(o osm.Object) {
	r := o.(*osm.Relation)
	k := kindOf(r.Tags, area)
	if k == 0 || r.Tags.Find("type") != "multipolygon" {
		return
	}
	kept := relation{look: l.lookOf(k, r.Tags)}
	for _, member := range r.Members {
		if member.Type != osm.TypeWay {
			continue
		}
		id := osm.WayID(member.Ref)
		if l.members[id] = (span{}); member.Role == "inner" {
			kept.inner = append(kept.inner, id)
		} else {
			kept.outer = append(kept.outer, id)
		}
	}
	l.relations = append(l.relations, kept)
}

func (l *loader) readWay(o osm.Object) {
	w := o.(*osm.Way)
	nodes, before := span{len(l.refs), len(l.refs) + len(w.Nodes)}, len(l.ways)
	if k := kindOf(w.Tags, line); k != 0 && w.Tags.Find("area") != "yes" {
		l.ways = append(l.ways, way{l.lookOf(k, w.Tags), nodes})
	}
	// An area that was cut at the extract's edge is no longer closed, but a pier that is open was drawn as a line.
	if k := kindOf(w.Tags, area); k != 0 && len(w.Nodes) > 2 && (kinds[k].layer != "deck" || w.Nodes[0].ID == w.Nodes[len(w.Nodes)-1].ID) {
		l.ways = append(l.ways, way{l.lookOf(k, w.Tags), nodes})
	}
	if _, isMember := l.members[w.ID]; isMember {
		l.members[w.ID] = nodes
	} else if len(l.ways) == before {
		return
	}
	for _, n := range w.Nodes {
		l.refs = append(l.refs, n.ID)
	}
}

func (l *loader) readNode(o osm.Object) {
	n := o.(*osm.Node)
	if i, needed := slices.BinarySearch(l.nodes, n.ID); needed {
		l.places[i] = toWorld(n.Lon, n.Lat)
	}
	if k := kindOf(n.Tags, point); k != 0 && nameOf(n.Tags) != "" {
		l.add(l.lookOf(k, n.Tags), kinds[k].zoom, orb.LineString{toPoint(toWorld(n.Lon, n.Lat))})
	}
}

// stretches are the parts of a way between the nodes that the extract lacks.
func (l *loader) stretches(s span) []orb.LineString {
	parts := []orb.LineString{make(orb.LineString, 0, s.to-s.from+1)}
	for _, id := range l.refs[s.from:s.to] {
		if i, _ := slices.BinarySearch(l.nodes, id); l.places[i] == [2]int32{} {
			parts = append(parts, nil)
		} else {
			parts[len(parts)-1] = append(parts[len(parts)-1], toPoint(l.places[i]))
		}
	}
	return slices.DeleteFunc(parts, func(part orb.LineString) bool { return len(part) < 2 })
}

func toPoint(p [2]int32) orb.Point { return orb.Point{float64(p[0]), float64(p[1])} }
