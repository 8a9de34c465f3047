// Package api is what every HTTP route shares: the OpenAPI description, bearer tokens, roles and problems.
// The routes themselves live with the package that serves them.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

var requests = promauto.NewHistogramVec(prometheus.HistogramOpts{
	Name: "tiffin_http_request_seconds", Help: "Time to answer an API call.",
}, []string{"operation", "status"})

// An API is the server's HTTP handler. Routes outside the OpenAPI description go straight onto Mux.
type API struct {
	Mux     *http.ServeMux
	Audit   Auditor                                                             // must be set before an agent calls
	Devices func(ctx context.Context, credential string) (auth.Identity, error) // verifies device credentials, if set
	Limits  *Limits                                                             // if set
	huma    huma.API
	links   auth.Links
	tokens  auth.Tokens

	diversions map[string]diversion
	needToken  map[string]bool // by route
	large      largeBodies
}

// New makes an API with no routes but its own description.
func New(tokens auth.Tokens) *API {
	config := huma.DefaultConfig("Tiffin", "1")
	config.Info.Description = "Live delivery tracking. Times are epoch milliseconds."
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil // the docs page would load scripts from a CDN
	config.OpenAPIPath = ""                                               // huma's own handler caches the description without a lock
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshal}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	config.AllowAdditionalPropertiesByDefault = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer", BearerFormat: "JWT"}}
	for _, named := range []reflect.Type{reflect.TypeFor[wire.Verdict](), reflect.TypeFor[wire.Reason]()} {
		config.Components.Schemas.RegisterTypeAlias(named, reflect.TypeFor[string]())
	}
	a := &API{Mux: http.NewServeMux(), tokens: tokens, links: auth.Links{Secret: tokens.Secret}, diversions: map[string]diversion{}, needToken: map[string]bool{}}
	a.large.of = map[string]int{}
	a.huma = humago.New(a.Mux, config)
	a.Mux.HandleFunc("/", a.noRoute)
	description := sync.OnceValues(a.huma.OpenAPI().MarshalJSON)
	a.Mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		text, _ := description() // it is made of our own types
		w.Header().Set("Content-Type", "application/openapi+json")
		_, _ = w.Write(text)
	})
	return a
}

func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	// With a code of its own, a wrong address is not taken for an order that does not exist.
	problem := Fail(http.StatusNotFound, "there is no such route; /openapi.json lists them").WithCode("no_route")
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete} {
		if _, pattern := a.Mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			w.Header().Add("Allow", method)
			problem = Fail(http.StatusMethodNotAllowed, "the Allow header lists this route's methods")
		}
	}
	problem.ServeHTTP(w, r)
}

// Schema describes T in the OpenAPI document, for a route that reads or writes its body itself.
func (a *API) Schema[T any]() *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// Public stands in for the roles of a route that anyone may call, without a token.
var Public []auth.Role

type callerKey struct{}

// storeTimeout is how long a call may wait for the stores before it answers 503.
const storeTimeout = 15 * time.Second

// Route serves op to callers with one of the roles, who are checked before the body is read. An error from handle that
// is not a Problem is a store's: it is logged, and the caller is told to try again.
func (a *API) Route[I, O any](op huma.Operation, roles []auth.Role, handle func(context.Context, auth.Identity, *I) (*O, error)) {
	route := op.Method + " " + op.Path
	a.needToken[route] = roles != nil
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		start := time.Now()
		r, w := humago.Unwrap(ctx)
		if who, problem := a.admit(ctx, roles); problem != nil {
			_ = huma.WriteErr(a.huma, ctx, problem.Status, problem.Detail)
		} else if done, problem := a.makeRoom(who, route, r); problem != nil {
			later(w, r, 1)
			_ = huma.WriteErr(a.huma, ctx, problem.Status, problem.Detail)
		} else {
			defer done()
			ctx = huma.WithValue(ctx, callerKey{}, who)
			next(ctx)
		}
		requests.WithLabelValues(op.OperationID, fmt.Sprint(cmp.Or(ctx.Status(), http.StatusOK))).Observe(time.Since(start).Seconds())
	}}
	if roles != nil {
		op.Security = []map[string][]string{{"token": {}}}
		op.Description = strings.TrimSpace(fmt.Sprintf("%s Roles: %v.", op.Description, roles))
	}
	handle = audited(a, op, handle)
	huma.Register(a.huma, op, func(ctx context.Context, in *I) (*O, error) {
		patient, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		out, err := handle(patient, ctx.Value(callerKey{}).(auth.Identity), in)
		if _, isProblem := errors.AsType[*Problem](err); err == nil || isProblem {
			return out, err
		}
		if ctx.Err() == nil {
			slog.Error("a call failed", "operation", op.OperationID, "error", err)
		}
		return nil, Unavailable("a store failed, and the server's log says why")
	})
}

// Unavailable makes a 503 that asks the caller to send the same call again.
func Unavailable(cause string) error {
	return huma.ErrorWithHeaders(Fail(http.StatusServiceUnavailable, cause+"; it is safe to try again"), http.Header{"Retry-After": {"1"}})
}

// Identify verifies a token or a device credential, as auth.Tokens.Verify does.
func (a *API) Identify(ctx context.Context, token string) (auth.Identity, error) {
	if a.Devices != nil && auth.IsDevice(token) {
		return a.Devices(ctx, token)
	}
	return a.tokens.Verify(ctx, token)
}

func (a *API) admit(ctx huma.Context, roles []auth.Role) (auth.Identity, *Problem) {
	if roles == nil {
		return auth.Identity{}, nil
	}
	who, err := auth.Identity{}, errors.New("send a token as Authorization: Bearer TOKEN")
	if scheme, token, _ := strings.Cut(ctx.Header("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		if slices.Contains(roles, auth.Link) {
			if holder, ok := a.links.Open(token); ok {
				return holder, nil
			}
		}
		who, err = a.Identify(ctx.Context(), strings.TrimSpace(token))
	}
	switch {
	case errors.Is(err, auth.ErrUnavailable):
		ctx.SetHeader("Retry-After", "1")
		return who, Fail(http.StatusServiceUnavailable, auth.ErrUnavailable.Error())
	case err != nil:
		ctx.SetHeader("WWW-Authenticate", "Bearer")
		return who, Fail(http.StatusUnauthorized, err.Error())
	case !slices.Contains(roles, who.Role):
		return who, Fail(http.StatusForbidden, fmt.Sprintf("this call is for the roles %v, not %s", roles, who.Role))
	}
	return who, nil
}
