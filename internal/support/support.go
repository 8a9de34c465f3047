// Package support answers the live map's questions: which orders need a person, and who or what has this name.
package support

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/wire"
)

// Orders knows orders and riders.
type Orders interface {
	EachOpen(ctx context.Context, visit func(wire.Order) error) error
	Orders(ctx context.Context, ids []string) (map[string]wire.Order, error)
	Abandoned(ctx context.Context) (map[string]bool, error)
	FindOrders(ctx context.Context, text string, limit int) ([]wire.Order, error)
	FindRiders(ctx context.Context, text string, limit int) ([]wire.Rider, error)
}

// An Index knows where riders are.
type Index interface {
	Positions(ctx context.Context, riders []string) ([]wire.Fix, error)
}

// A Desk serves agents.
type Desk struct {
	Orders    Orders
	Index     Index
	Snags     func(context.Context) (map[string]string, error)                                   // by order, why dispatch can't find it a rider
	Overdue   func(ctx context.Context, visit func(order string, since int64, why string)) error // refunds; may be nil
	LateAfter time.Duration                                                                      // from when the food was due

	mu        sync.Mutex // held while the lists are made, so that many maps share one reading
	attention Attention
	goodUntil time.Time
}

// Serve adds the routes.
func (d *Desk) Serve(a *api.API) {
	a.Route(huma.Operation{
		OperationID: "get-attention", Method: http.MethodGet, Path: "/v1/attention", Summary: "The orders that need a person",
		Description: "With many open orders, the answer may be up to 5 s old.",
	}, api.Staff, d.getAttention)
	a.Route(huma.Operation{
		OperationID: "search", Method: http.MethodGet, Path: "/v1/search", Summary: "Orders and riders, by part of their id",
		Description: "An order that has ended is found only by its whole id.",
	}, api.Staff, d.search)
}
