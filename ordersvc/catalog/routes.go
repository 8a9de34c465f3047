package catalog

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
)

// Browsers are the roles that may look at restaurants.
var Browsers = []auth.Role{auth.Customer, auth.Restaurant, auth.Agent, auth.Service}

const largestMenu = 4 << 20 // bytes

// A RestaurantNow is a restaurant as the API shows it.
type RestaurantNow struct {
	Restaurant
	Status   Status `json:"status" enum:"open,closed,paused"`
	Open     bool   `json:"open" doc:"Whether it takes orders now."`
	Currency string `json:"currency" doc:"ISO 4217."`
}

type answer = api.Answer[RestaurantNow]

type availability struct {
	Available bool `json:"available"`
}

type pauseLength struct {
	Minutes int `json:"minutes,omitempty" minimum:"1" maximum:"525600" doc:"Without it, the pause lasts until it is ended."`
}

// Serve adds the routes that read and change one restaurant.
func (c *Catalog) Serve(a *api.API) {
	const path = "/v1/restaurants/{id}"
	owners, minders := []auth.Role{auth.Restaurant, auth.Service}, []auth.Role{auth.Restaurant, auth.Agent, auth.Service}

	a.Route(huma.Operation{
		OperationID: "put-restaurant", Method: http.MethodPut, Path: path, MaxBodyBytes: largestMenu,
		Summary: "Make or change a restaurant", Description: "What is left out stays as it was.",
	}, owners, func(ctx context.Context, who auth.Identity, in *api.Call[Details]) (*answer, error) {
		return c.showTo(who)(c.Put(ctx, who, string(in.ID), in.Body))
	})

	a.Route(huma.Operation{
		OperationID: "get-restaurant", Method: http.MethodGet, Path: path, Summary: "Read a restaurant and its menu",
	}, Browsers, func(ctx context.Context, who auth.Identity, in *api.Path) (*answer, error) {
		return c.showTo(who)(c.Get(ctx, string(in.ID)))
	})

	a.Route(huma.Operation{
		OperationID: "import-menu", Method: http.MethodPut, Path: path + "/menu", MaxBodyBytes: largestMenu,
		Summary:     "Replace the menu with a CSV file's",
		Description: "It needs the columns name and price, with prices as on a printed menu. If any line is at fault, nothing changes.",
	}, owners, func(ctx context.Context, who auth.Identity, in *struct {
		ID      api.ID `path:"id"`
		RawBody []byte `contentType:"text/csv"`
	},
	) (*answer, error) {
		return c.showTo(who)(c.Import(ctx, who, string(in.ID), in.RawBody))
	})

	a.Route(huma.Operation{
		OperationID: "switch-dish", Method: http.MethodPut, Path: path + "/menu/{dish}/availability", Summary: "Switch one dish off or on",
	}, minders, func(ctx context.Context, who auth.Identity, in *struct {
		ID   api.ID `path:"id"`
		Dish api.ID `path:"dish"`
		Body availability
	},
	) (*answer, error) {
		return c.showTo(who)(c.SetAvailable(ctx, who, string(in.ID), string(in.Dish), in.Body.Available))
	})

	a.Route(huma.Operation{
		OperationID: "pause-restaurant", Method: http.MethodPost, Path: path + "/pause", Summary: "Take no new orders",
		Description: "Orders already placed go on. A pause by an agent or the service is one that the restaurant can't end.",
	}, minders, func(ctx context.Context, who auth.Identity, in *api.Call[*pauseLength]) (*answer, error) {
		var p Pause
		if in.Body != nil && in.Body.Minutes > 0 {
			p.Until = c.now().Add(time.Duration(in.Body.Minutes) * time.Minute).UnixMilli()
		}
		return c.showTo(who)(c.SetPause(ctx, who, string(in.ID), &p))
	})

	a.Route(huma.Operation{
		OperationID: "resume-restaurant", Method: http.MethodPost, Path: path + "/resume", Summary: "End a pause",
	}, minders, func(ctx context.Context, who auth.Identity, in *api.Path) (*answer, error) {
		return c.showTo(who)(c.SetPause(ctx, who, string(in.ID), nil))
	})
}

// showTo keeps what is between a restaurant and the operator from customers and from other restaurants.
func (c *Catalog) showTo(who auth.Identity) func(*Restaurant, error) (*answer, error) {
	return func(r *Restaurant, err error) (*answer, error) {
		if err != nil {
			return nil, err
		}
		now := c.now()
		status := r.Status(now)
		shown := RestaurantNow{*r, status, status == Open, c.Currency}
		if !r.Pause.holds(now) {
			shown.Pause = nil
		}
		if !r.Suspension.holds(now) {
			shown.Suspension = nil
		}
		if mayEdit(who, r.ID) != nil {
			shown.KitchenLimit, shown.Suspension = 0, nil
		}
		return &answer{Body: shown}, nil
	}
}
