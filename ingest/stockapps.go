package ingest

import (
	"bytes"
	"cmp"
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
	"tiffin/internal/wire"
)

// endless is how much more of a body is read, and dropped, once it is over its limit.
const endless = 64 << 20

// serveStockApps serves apps that send one fix a request, and repeat it, holding up the rest, until they get a 2xx. So
// whatever a retry cannot cure is answered 200, and shows in the rider's diagnosis. A credential is checked once the body
// has come, so that no request can be begun before a revocation and finished after it.
func (s endpoints) serveStockApps() {
	const answers = " The answer is 200 for whatever a retry cannot cure, and 503 if it can."
	s.api.Route(huma.Operation{
		OperationID: "post-owntracks", Method: http.MethodPost, Path: "/v1/owntracks", Summary: "Take a message from OwnTracks",
		Description: "A device credential or a rider's token is the password of Basic authentication." + answers,
	}, api.Public, s.postOwnTracks)
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		id := strings.ToLower(method) + "-osmand"
		s.api.Route(huma.Operation{
			OperationID: id, Method: method, Path: "/v1/osmand/{token}", Summary: "Take a fix from Traccar Client",
			Description: "The path ends in a device credential or a rider's token." + answers,
			Parameters:  []*huma.Param{{Name: "token", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}},
		}, api.Public, s.postOsmAnd)
		s.api.Route(huma.Operation{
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

// read adds up to n bytes of the body to b, and reports whether there were that many.
func (r *appRequest) read(b io.Writer, n int64) (filled bool, err error) {
	got, err := io.Copy(b, io.LimitReader(r.http.BodyReader(), n))
	if err != nil {
		return false, api.Unavailable("the body was cut short") // OwnTracks on iOS would delete the fix after a 400
	}
	return got == n, nil
}

// finish reads the rest of the body, and reports whether it was too long for b to hold in limit bytes. It reads even
// that to its end: an app that can't finish sending never sees its answer.
func (r *appRequest) finish(b *bytes.Buffer, limit int) (tooLong bool, err error) {
	if tooLong, err = r.read(b, int64(limit+1-b.Len())); tooLong {
		_, err = r.read(io.Discard, endless)
	}
	return tooLong, err
}

func (s endpoints) postOwnTracks(ctx context.Context, _ auth.Identity, r *appRequest) (*api.Answer[[]struct{}], error) {
	ctx = context.WithoutCancel(ctx) // a photo may use up the call's time, and each step has its own limit
	scheme, token, _ := strings.Cut(r.http.Header("Authorization"), " ")
	if strings.EqualFold(scheme, "Basic") {
		pair, _ := base64.StdEncoding.DecodeString(token)
		token = string(pair[strings.LastIndexByte(string(pair), ':')+1:]) // the user name is ignored, and may hold a colon
	}
	var body bytes.Buffer
	large, err := r.read(&body, api.SmallBody)
	if err != nil {
		return nil, err
	}
	rider, err := s.riderOf(ctx, token)
	if large && err == nil {
		done, refusal := s.api.TakeLargeBody(auth.Identity{Role: auth.Rider, ID: rider})
		if refusal != nil {
			return nil, api.Unavailable("this rider is sending too many large messages at once") // see read
		}
		defer done()
		if _, err = r.finish(&body, maxBody); err != nil { // JSON that is cut short does not parse
			return nil, err
		}
		rider, err = s.riderOf(ctx, token)
	}
	if err != nil {
		return nil, huma.ErrorWithHeaders(err, http.Header{"WWW-Authenticate": {`Basic realm="tiffin"`}})
	}
	_, _, err = s.take(ctx, rider, OwnTracks, body.Bytes())
	return &api.Answer[[]struct{}]{Body: []struct{}{}}, err // the app reads it as messages for the phone
}

func (s endpoints) postOsmAnd(ctx context.Context, _ auth.Identity, r *appRequest) (*api.Answer[Results], error) {
	var body bytes.Buffer
	tooLong, err := r.finish(&body, api.SmallBody)
	if err != nil {
		return nil, err
	}
	report := parseOsmAnd(r.http.URL().RawQuery, body.Bytes(), time.Now().UnixMilli())
	if tooLong { // a form that is cut short may end within a number
		report.fix, report.fault = nil, wire.WrongFormat
	}
	rider, err := s.riderOf(ctx, cmp.Or(r.http.Param("token"), report.device))
	if err != nil {
		return nil, err
	}
	results, _, err := s.take(ctx, rider, report.format, nil)
	return &api.Answer[Results]{Body: results}, err
}

// riderOf returns whose fixes a token sends. If it no longer does, their diagnosis says so.
func (s endpoints) riderOf(ctx context.Context, token string) (string, error) {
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
