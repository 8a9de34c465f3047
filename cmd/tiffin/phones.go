package main

import (
	"context"

	"tiffin/broker"
)

type phoneFlags struct{}

func (n *node) addPhones(context.Context, *broker.Config) error { return nil }
