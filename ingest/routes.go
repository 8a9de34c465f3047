package ingest

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

const (
	maxBody     = 8 << 20
	durableWait = 3 * time.Second // how long a call waits for the disk before it answers 503
)

// endpoints are the routes that take fixes.
type endpoints struct {
	*Service
	api *api.API
}

// Serve adds the routes that take fixes, search for riders and explain them.
func (s *Service) Serve(a *api.API, router *roads.Router) {
	fix := a.Schema[wire.Fix]()
	a.Route(huma.Operation{
		OperationID: "post-fixes", Method: http.MethodPost, Path: "/v1/riders/{id}/fixes", Summary: "Send a fix, or an array of them",
		Description:  "200 means that every fix is refused or durable.",
		MaxBodyBytes: maxBody, BodyReadTimeout: 2 * time.Minute, SkipValidateBody: true,
		RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
			"application/json":       {Schema: &huma.Schema{OneOf: []*huma.Schema{fix, {Type: huma.TypeArray, Items: fix}}}},
			"application/x-protobuf": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary", Description: "tiffin.Fixes"}},
		}},
	}, []auth.Role{auth.Rider, auth.Device, auth.Service}, endpoints{s, a}.postFixes)
	endpoints{s, a}.serveStockApps()
	a.Route(huma.Operation{
		OperationID: "find-riders", Method: http.MethodGet, Path: "/v1/riders", Summary: "The nearest fresh riders",
	}, api.Staff, search{s.index, router}.findRiders)
	a.Route(huma.Operation{
		OperationID: "diagnose-rider", Method: http.MethodGet, Path: "/v1/riders/{id}/diagnosis", Summary: "Why can't I see this rider?",
	}, api.Staff, s.getDiagnosis)
}

type fixesInput struct {
	ID      api.ID `path:"id"`
	Bearer  string `header:"Authorization" hidden:"true" json:"-"`
	RawBody []byte `contentType:"application/json"`
}

// Results are a message's verdicts, in the order that its fixes were sent.
type Results struct {
	Results []wire.Result `json:"results" nullable:"false"`
}

func (s endpoints) postFixes(ctx context.Context, who auth.Identity, in *fixesInput) (*api.Answer[Results], error) {
	if err := api.OnlyFor(who, in.ID); err != nil {
		return nil, err
	}
	if who.Role == auth.Device { // it may have been revoked while the body came
		if _, err := s.riderOf(ctx, strings.TrimSpace(in.Bearer[len("Bearer"):])); err != nil {
			return nil, err
		}
	}
	results, unreadable, err := s.take(ctx, string(in.ID), Native, in.RawBody)
	switch unreadable {
	case wire.TooMany:
		return nil, api.Fail(http.StatusRequestEntityTooLarge, unreadable.String())
	case wire.NotJSON:
		return nil, api.Fail(http.StatusBadRequest, unreadable.String())
	}
	return &api.Answer[Results]{Body: results}, err
}

// take judges a request's fixes, and returns once each is refused or durable.
func (s *Service) take(ctx context.Context, rider string, format Format, payload []byte) (_ Results, unreadable wire.Reason, _ error) {
	track, err := s.Load(ctx, rider)
	if err != nil {
		return Results{}, 0, err
	}
	m, err := track.Judge(ctx, format, payload, time.Now().UnixMilli())
	if err != nil {
		return Results{}, 0, err
	} else if m.Unreadable != 0 {
		return Results{[]wire.Result{refused(0, m.Unreadable).Result}}, m.Unreadable, nil
	}
	results := make([]wire.Result, len(m.Entries))
	for i, e := range m.Entries {
		results[i] = e.Result
	}
	durable := make(chan struct{})
	if m.Record(func() { close(durable) }) == nil {
		flush, cancel := context.WithTimeout(ctx, indexWait)
		defer cancel()
		_ = s.index.Flush(flush) // 200 promises only that they are durable, and an index that is away catches up
		select {
		case <-durable:
			return Results{results}, 0, nil
		case <-time.After(durableWait):
		case <-ctx.Done():
		}
	}
	return Results{}, 0, api.Unavailable("the fixes could not be stored")
}

func (s *Service) getDiagnosis(ctx context.Context, _ auth.Identity, in *api.Path) (*api.Answer[Diagnosis], error) {
	d, err := s.Diagnose(ctx, string(in.ID))
	return &api.Answer[Diagnosis]{Body: d}, err
}
