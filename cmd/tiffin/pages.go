package main

import (
	"context"

	"tiffin/broker"
	"tiffin/web"
)

type mapFlags struct{}

func (n *node) addPages(context.Context, *broker.Config) error {
	web.Serve(n.routes.Mux, "")
	return nil
}
