package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// Staff are the roles that see every rider and order.
var Staff = auth.Staff

// An ID is an id in a path or a body, which huma checks.
type ID string

// Resolve refuses what is not an id. Whether one may be left out is for the field's tags to say.
func (id *ID) Resolve(_ huma.Context, at *huma.PathBuffer) []error {
	if *id == "" || wire.ValidID(string(*id)) {
		return nil
	}
	return []error{&huma.ErrorDetail{Location: at.String(), Message: wire.IDRule}}
}

// Millis is a time in a query or a body, which huma checks.
type Millis int64

// Resolve refuses a time in seconds, which would silently mean January 1970.
func (m *Millis) Resolve(_ huma.Context, at *huma.PathBuffer) []error {
	if !wire.InSeconds(int64(*m)) {
		return nil
	}
	return []error{&huma.ErrorDetail{Location: at.String(), Message: "this looks like seconds; send epoch milliseconds"}}
}

// Path is the input of a route that takes only the id in its path.
type Path struct {
	ID ID `path:"id"`
}

// Call is the input of a route that takes the id in its path, and a T.
type Call[T any] struct {
	ID   ID `path:"id"`
	Body T
}

// Answer is the output of a route that answers 200 with a T.
type Answer[T any] struct{ Body T }

// OnlyFor refuses a rider who asks about another rider.
func OnlyFor(who auth.Identity, rider ID) error {
	if who.SendsFixes() && who.ID != string(rider) {
		return Fail(http.StatusForbidden, "a rider may make this call only with their own id")
	}
	return nil
}
