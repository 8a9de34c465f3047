package history

import (
	"context"
	"log/slog"
	"math"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
)

// An Eraser removes from one place a rider's fixes with a ts up to through.
type Eraser func(ctx context.Context, rider string, through int64) error

// Erasure is how far a history was erased.
type Erasure struct {
	Through int64 `json:"through" doc:"No fix with a ts up to this is shown again, even if it is sent again."`
}

// ServeErasure adds the route that erases a rider's history from every place.
func ServeErasure(a *api.API, store Store, places ...Eraser) {
	a.Route(huma.Operation{
		OperationID: "erase-history", Method: http.MethodDelete, Path: "/v1/riders/{id}/history", Summary: "Erase a rider's history and position",
	}, []auth.Role{auth.Service}, func(ctx context.Context, who auth.Identity, in *api.Path) (*api.Answer[Erasure], error) {
		rider, through := string(in.ID), time.Now().UnixMilli()
		for e, err := range store.History(ctx, rider, through, math.MaxInt64/2) { // a phone's clock may run ahead
			if err != nil {
				return nil, err
			}
			through = e.Fix.TS
		}
		for _, erase := range places {
			if err := erase(ctx, rider, through); err != nil {
				return nil, err
			}
		}
		slog.Info("erased a history", "rider", rider, "by", who.ID)
		return &api.Answer[Erasure]{Body: Erasure{through}}, nil
	})
}
