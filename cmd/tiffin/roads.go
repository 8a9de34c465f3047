package main

import (
	"context"
	"path/filepath"
	"runtime/debug"

	"tiffin/broker"
	"tiffin/internal/roads"
	"tiffin/internal/snap"
)

type roadFlags struct {
	Vehicle roads.Vehicle `env:"TIFFIN_VEHICLE" group:"Map" default:"two-wheeler" enum:"two-wheeler,bicycle,car" help:"What riders ride: ${enum}."`
}

func (n *node) addRoads(ctx context.Context, _ *broker.Config) (err error) {
	c := n.config
	if n.roads, err = roads.Open(ctx, c.streets(), c.Roads.Vehicle, filepath.Join(c.Identity.Data, "roads")); err != nil {
		return err
	}
	n.roads.Serve(n.routes)
	n.matcher = snap.New(n.roads.Graph())
	if n.roads.Graph() != nil {
		n.fixes.Matcher = n.matcher
		debug.FreeOSMemory() // preparing takes several times what the result does
	}
	return nil
}
