package main

import (
	"context"

	"tiffin/broker"
	"tiffin/internal/wire"
)

type dispatchFlags struct{}

func (n *node) addDispatch(_ context.Context, config *broker.Config) error {
	config.Offers = func(string, wire.Subscriber) func() { return func() {} }
	return nil
}
