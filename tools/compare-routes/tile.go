//go:build linux

package main

import (
	"context"
	"math"
	"os"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/osm"

	"tiffin/internal/extract"
	"tiffin/internal/extract/extracttest"
)

const (
	rows, columns = 2, 5
	seams         = 40      // the most roads that join two neighbouring copies
	idsPerCopy    = 1 << 36 // above every real id
)

type tileCmd struct {
	Extract extract.File `arg:""`
}

func (c tileCmd) Run() error {
	var city, tiled extract.Objects
	for _, kind := range []osm.Type{osm.TypeNode, osm.TypeWay, osm.TypeRelation} {
		if err := c.Extract.Scan(context.Background(), kind, func(o osm.Object) { city = append(city, o) }); err != nil {
			return err
		}
	}
	streets, box := streetNodes(city)
	for i := range int64(rows * columns) {
		shift := orb.Point{float64(i%columns) * (box.Right() - box.Left()), float64(i/columns) * (box.Top() - box.Bottom())}
		for _, o := range city {
			tiled = append(tiled, moved(o, i*idsPerCopy, shift))
		}
	}
	for axis, step := range []osm.NodeID{1, columns} {
		for _, ends := range outermost(streets, box, axis) {
			for i := range osm.NodeID(rows * columns) {
				if ends[0] != nil && i+step < rows*columns && (axis == 1 || (i+1)%columns != 0) {
					tiled = append(tiled, &osm.Way{
						ID: osm.WayID(rows*columns*idsPerCopy + len(tiled)), Tags: osm.Tags{{Key: "highway", Value: "primary"}},
						Nodes: osm.WayNodes{{ID: ends[1].ID + i*idsPerCopy}, {ID: ends[0].ID + (i+step)*idsPerCopy}},
					})
				}
			}
		}
	}
	_, err := os.Stdout.Write(extracttest.Encode(tiled))
	return err
}

func streetNodes(city extract.Objects) (streets []*osm.Node, box orb.Bound) {
	nodes := map[osm.NodeID]*osm.Node{}
	var points orb.MultiPoint
	for _, o := range city {
		if n, ok := o.(*osm.Node); ok {
			nodes[n.ID] = n
		} else if w, ok := o.(*osm.Way); ok && w.Tags.Find("highway") == "residential" {
			for _, id := range w.Nodes.NodeIDs() {
				if n := nodes[id]; n != nil {
					streets, points = append(streets, n), append(points, n.Point())
				}
			}
		}
	}
	return streets, points.Bound()
}

// outermost cuts the box into strips along an axis, and finds the first and last node in each.
func outermost(nodes []*osm.Node, box orb.Bound, axis int) (ends [seams + 1][2]*osm.Node) {
	for _, n := range nodes {
		p, across := n.Point(), 1-axis
		strip := &ends[int(math.Floor(seams*(p[across]-box.Min[across])/(box.Max[across]-box.Min[across])))]
		if strip[0] == nil || p[axis] < strip[0].Point()[axis] {
			strip[0] = n
		}
		if strip[1] == nil || p[axis] > strip[1].Point()[axis] {
			strip[1] = n
		}
	}
	return ends
}

func moved(o osm.Object, ids int64, by orb.Point) osm.Object {
	switch o := o.(type) {
	case *osm.Node:
		return &osm.Node{ID: o.ID + osm.NodeID(ids), Lon: o.Lon + by.Lon(), Lat: o.Lat + by.Lat(), Tags: o.Tags}
	case *osm.Way:
		w := &osm.Way{ID: o.ID + osm.WayID(ids), Tags: o.Tags, Nodes: slices.Clone(o.Nodes)}
		for i := range w.Nodes {
			w.Nodes[i].ID += osm.NodeID(ids)
		}
		return w
	case *osm.Relation:
		r := &osm.Relation{ID: o.ID + osm.RelationID(ids), Tags: o.Tags, Members: slices.Clone(o.Members)}
		for i := range r.Members {
			r.Members[i].Ref += ids
		}
		return r
	}
	return o
}
