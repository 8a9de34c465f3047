package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/auth"
)

// Audited is the metadata of a GET that goes into the audit trail. An agent's other calls always do.
var Audited = map[string]any{"audited": true}

// An Act is an agent's call, as the audit trail has it.
type Act struct {
	Agent   string         `json:"agent"`
	Action  string         `json:"action" doc:"The operation's id."`
	Rider   string         `json:"rider,omitempty"`
	Order   string         `json:"order,omitempty"`
	Request map[string]any `json:"request" doc:"The call's parameters, and its body."`
}

// An Auditor records an act before it is done, so that none is done unrecorded, and then how it was answered.
type Auditor func(context.Context, Act) (answered func(status int), err error)

type handler[I, O any] = func(context.Context, auth.Identity, *I) (*O, error)

func audited[I, O any](a *API, op huma.Operation, handle handler[I, O]) handler[I, O] {
	if op.Method == http.MethodGet && op.Metadata["audited"] == nil {
		return handle
	}
	return func(ctx context.Context, who auth.Identity, in *I) (*O, error) {
		if who.Role != auth.Agent {
			return handle(ctx, who, in)
		}
		answered, err := a.Audit(ctx, actOf(who, op, in))
		if err != nil {
			return nil, err
		}
		out, err := handle(ctx, who, in)
		if problem, refused := errors.AsType[*Problem](err); refused {
			answered(problem.Status)
		} else if err == nil {
			answered(max(op.DefaultStatus, http.StatusOK))
		}
		return out, err
	}
}

func actOf(who auth.Identity, op huma.Operation, in any) Act {
	act := Act{Agent: who.ID, Action: op.OperationID, Request: map[string]any{}}
	var fields map[string]any
	text, _ := json.Marshal(in) // it was parsed from a path, a query and JSON
	_ = json.Unmarshal(text, &fields)
	for name, value := range fields {
		act.Request[strings.ToLower(name)] = value
	}
	if id, _ := act.Request["id"].(string); strings.HasPrefix(op.Path, "/v1/riders/") {
		act.Rider = id
	} else if strings.HasPrefix(op.Path, "/v1/orders/") {
		act.Order = id
	}
	return act
}
