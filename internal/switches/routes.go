package switches

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
)

// A Feature is a switch as agents see it.
type Feature struct {
	ID      string `json:"id"`
	On      bool   `json:"on"`
	WhenOff string `json:"when_off" doc:"What turning it off does."`
	By      string `json:"by,omitempty" doc:"Who last flipped it."`
	At      int64  `json:"at,omitempty"`
}

// Features are all the switches.
type Features struct {
	Switches []Feature `json:"switches" nullable:"false"`
}

// A Flipping turns a feature on or off.
type Flipping struct {
	On bool `json:"on"`
}

// Serve adds the routes.
func (b *Board) Serve(a *api.API) {
	a.Route(huma.Operation{
		OperationID: "list-switches", Method: http.MethodGet, Path: "/v1/switches", Summary: "The optional features, and which are on",
	}, api.Staff, func(context.Context, auth.Identity, *struct{}) (*api.Answer[Features], error) {
		return &api.Answer[Features]{Body: Features{b.features()}}, nil
	})
	a.Route(huma.Operation{
		OperationID: "flip-switch", Method: http.MethodPut, Path: "/v1/switches/{id}", Summary: "Turn an optional feature on or off",
		Description: "It holds on every node, and through restarts.",
	}, api.Staff, b.put)
}

func (b *Board) features() []Feature {
	b.mu.Lock()
	defer b.mu.Unlock()
	all := make([]Feature, len(b.switches))
	for i, s := range b.switches {
		all[i] = Feature{s.name, s.On(), s.whenOff, b.flips[s.name].By, b.flips[s.name].At}
	}
	return all
}

func (b *Board) put(ctx context.Context, who auth.Identity, in *api.Call[Flipping]) (*api.Answer[Feature], error) {
	i := slices.IndexFunc(b.features(), func(f Feature) bool { return f.ID == string(in.ID) })
	if i < 0 {
		return nil, api.Fail(http.StatusNotFound, "there is no such switch; GET /v1/switches lists them")
	}
	err := b.set(ctx, flip{Name: string(in.ID), On: in.Body.On, By: who.ID, At: time.Now().UnixMilli()})
	return &api.Answer[Feature]{Body: b.features()[i]}, err
}

// Guard makes routes, named as on the mux, answer 503 with the code switched_off while the switch is off. A route that
// ends in ?NAME does so only for calls with that parameter.
func (s *Switch) Guard(a *api.API, routes ...string) {
	off := api.Fail(http.StatusServiceUnavailable, "an agent has switched off "+s.name+" for now").WithCode("switched_off")
	for _, route := range routes {
		route, parameter, _ := strings.Cut(route, "?")
		a.Divert(route, func(r *http.Request) bool { return s.On() || parameter != "" && r.URL.Query().Get(parameter) == "" }, off.After(30))
	}
}
