// Package extract reads OpenStreetMap data, for the base map and the road graph.
package extract

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/paulmach/osm"
	"github.com/paulmach/osm/osmpbf"
)

// A Source can be read any number of times, so that a reader may keep only the nodes that its ways turn out to need.
type Source interface {
	// Scan visits every object of one type. A node may come more than once, and then has its tags the last time.
	Scan(ctx context.Context, only osm.Type, visit func(osm.Object)) error
}

// A File is the path of an .osm.pbf extract.
type File string

// checked is the file that last passed check, which inflates all of it. A start scans the same file many times.
var checked atomic.Value

// Scan implements Source.
func (f File) Scan(ctx context.Context, only osm.Type, visit func(osm.Object)) error {
	file, err := os.Open(string(f))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if this := [...]any{f, info.Size(), info.ModTime()}; checked.Load() != this {
		if err := check(file, info.Size()); err != nil {
			return fmt.Errorf("cannot read %s: %w", f, err)
		}
		checked.Store(this)
	}
	scanner := osmpbf.New(ctx, file, runtime.GOMAXPROCS(0))
	defer scanner.Close()
	scanner.SkipNodes, scanner.SkipWays, scanner.SkipRelations = only != osm.TypeNode, only != osm.TypeWay, only != osm.TypeRelation
	// A file whose ways give their nodes' places leaves out the nodes that have no tags. An error shows in scanner.Err.
	if header, _ := scanner.Header(); only == osm.TypeNode && header != nil && slices.Contains(header.OptionalFeatures, "LocationsOnWays") {
		if err := f.Scan(ctx, osm.TypeWay, func(o osm.Object) { visitLocated(o.(*osm.Way), visit) }); err != nil {
			return err
		}
	}
	for scanner.Scan() {
		visit(scanner.Object())
	}
	if err := scanner.Err(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("cannot read %s: %w: %w", f, errCut, err)
	}
	return ctx.Err()
}

func visitLocated(w *osm.Way, visit func(osm.Object)) {
	for _, n := range w.Nodes {
		if math.Abs(n.Lat) <= 90 && (n.Lat != 0 || n.Lon != 0) { // osmium puts a missing node off the globe
			visit(&osm.Node{ID: n.ID, Lat: n.Lat, Lon: n.Lon})
		}
	}
}

// Objects are an extract that a program has made.
type Objects osm.Objects

// Scan implements Source.
func (objects Objects) Scan(_ context.Context, only osm.Type, visit func(osm.Object)) error {
	for _, o := range objects {
		if TypeOf(o) == only {
			visit(o)
		}
	}
	return nil
}

// TypeOf also works for the negative ids that editors give to new objects, at which ObjectID panics.
func TypeOf(o osm.Object) osm.Type {
	switch o.(type) {
	case *osm.Node:
		return osm.TypeNode
	case *osm.Way:
		return osm.TypeWay
	case *osm.Relation:
		return osm.TypeRelation
	}
	return ""
}
