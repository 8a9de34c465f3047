package main

import (
	"context"

	"tiffin/broker"
	"tiffin/internal/wire"
)

func (n *node) addSupport(_ context.Context, config *broker.Config) error {
	config.Cells = func(string, wire.Subscriber) func() { return func() {} }
	return nil
}
