package ingest

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
)

// maxOsmAndBody is all that a stranger can make the server hold, as the credential may be in the body.
const maxOsmAndBody = 64 << 10

// stockApps serves apps that send one fix a request, and repeat it, holding up the rest, until they get a 2xx. So
// whatever a retry cannot cure is answered 200, and shows in the rider's diagnosis.
type stockApps struct {
	*Service
	api *api.API
}

func (s stockApps) serve() {
	const answers = " The answer is 200 for whatever a retry cannot cure, and 503 if it can."
	api.Route(s.api, huma.Operation{
		OperationID: "post-owntracks", Method: http.MethodPost, Path: "/v1/owntracks", Summary: "Take a message from OwnTracks",
		Description: "A device credential or a rider's token is the password of Basic authentication." + answers,
	}, api.Public, s.postOwnTracks)
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		id := strings.ToLower(method) + "-osmand"
		api.Route(s.api, huma.Operation{
			OperationID: id, Method: method, Path: "/v1/osmand/{token}", Summary: "Take a fix from Traccar Client",
			Description: "The path ends in a device credential or a rider's token." + answers,
			Parameters:  []*huma.Param{{Name: "token", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}},
		}, api.Public, s.postOsmAnd)
		api.Route(s.api, huma.Operation{
			OperationID: id + "-by-id", Method: method, Path: "/v1/osmand", Summary: "Take a fix from Traccar Client, whose device id is its credential",
			Description: strings.TrimSpace(answers),
		}, api.Public, s.postOsmAnd)
	}
}

// An appRequest is read by its handler, as huma would answer a bad one with a 4xx.
type appRequest struct{ http huma.Context }

func (r *appRequest) Resolve(ctx huma.Context) []error {
	r.http = ctx
	return nil
}

// body cuts what is over the limit short, and reads the rest: an app that can't finish sending never sees its answer.
func (r *appRequest) body(limit int64) (body []byte, err error) {
	if body, err = io.ReadAll(io.LimitReader(r.http.BodyReader(), limit)); err == nil {
		_, err = io.Copy(io.Discard, r.http.BodyReader())
	}
	if err != nil {
		return nil, api.Unavailable("the body was cut short") // OwnTracks on iOS would delete the fix after a 400
	}
	return body, nil
}

func (s stockApps) postOwnTracks(ctx context.Context, _ auth.Identity, r *appRequest) (*api.Answer[[]struct{}], error) {
	scheme, token, _ := strings.Cut(r.http.Header("Authorization"), " ")
	if strings.EqualFold(scheme, "Basic") {
		pair, _ := base64.StdEncoding.DecodeString(token)
		token = string(pair[strings.LastIndexByte(string(pair), ':')+1:]) // the user name is ignored, and may hold a colon
	}
	rider, err := s.riderOf(ctx, token)
	if err != nil {
		return nil, huma.ErrorWithHeaders(err, http.Header{"WWW-Authenticate": {`Basic realm="tiffin"`}})
	}
	body, err := r.body(maxBody)
	if err == nil {
		_, _, err = s.take(context.WithoutCancel(ctx), rider, OwnTracks, body) // a photo may have used up the call's time
	}
	return &api.Answer[[]struct{}]{Body: []struct{}{}}, err // the app reads it as messages for the phone
}

func (s stockApps) postOsmAnd(ctx context.Context, _ auth.Identity, r *appRequest) (*api.Answer[Results], error) {
	body, err := r.body(maxOsmAndBody)
	if err != nil {
		return nil, err
	}
	report := parseOsmAnd(r.http.URL().RawQuery, body, time.Now().UnixMilli())
	token := r.http.Param("token")
	if token == "" {
		token = report.device
	}
	rider, err := s.riderOf(ctx, token)
	if err != nil {
		return nil, err
	}
	results, _, err := s.take(ctx, rider, report.format, nil)
	return &api.Answer[Results]{Body: results}, err
}

// riderOf returns whose fixes a token sends. If it no longer does, their diagnosis says so.
func (s stockApps) riderOf(ctx context.Context, token string) (string, error) {
	who, err := s.api.Identify(ctx, token)
	switch {
	case errors.Is(err, auth.ErrUnavailable):
		return "", api.Unavailable(auth.ErrUnavailable.Error())
	case err != nil:
		if who.SendsFixes() {
			s.add(who.ID).TurnedAway(err.Error())
		}
		return "", api.Fail(http.StatusUnauthorized, err.Error())
	case !who.SendsFixes():
		return "", api.Fail(http.StatusForbidden, "this call needs a device credential or a rider's token")
	}
	return who.ID, nil
}
