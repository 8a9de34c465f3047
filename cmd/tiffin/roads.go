package main

import (
	"context"

	"tiffin/broker"
)

type roadFlags struct{}

func (n *node) addRoads(context.Context, *broker.Config) error { return nil }
