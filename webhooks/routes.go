package webhooks

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
)

// A Failure is an event whose last try failed.
type Failure struct {
	ID        string `json:"id" doc:"Its webhook-id."`
	Type      string `json:"type"`
	Subject   string `json:"subject" doc:"The order's or the offer's id."`
	At        int64  `json:"at" doc:"When the event happened."`
	Tries     int    `json:"tries"`
	Error     string `json:"error"`
	NextTryAt int64  `json:"next_try_at,omitempty" doc:"Without one, it has been given up."`
}

// Failures are a page of them.
type Failures struct {
	Failures []Failure `json:"failures" nullable:"false"`
}

// Resent says how many events are to be sent again.
type Resent struct {
	Resent int64 `json:"resent"`
}

// Serve adds the routes that list failures and send them again.
func (q *Queue) Serve(a *api.API) {
	const failures = "/v1/webhooks/failures"
	a.Route(huma.Operation{
		OperationID: "get-webhook-failures", Method: http.MethodGet, Path: failures, Summary: "Webhooks that the backend has not taken, oldest first",
	}, api.Staff, func(ctx context.Context, _ auth.Identity, in *struct {
		After api.ID `query:"after" doc:"The last id of the page before."`
		Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	},
	) (*api.Answer[Failures], error) {
		page, err := q.Failures(ctx, string(in.After), in.Limit)
		return &api.Answer[Failures]{Body: Failures{page}}, err
	})
	a.Route(huma.Operation{
		OperationID: "resend-webhooks", Method: http.MethodPost, Path: failures + "/resend", Summary: "Send every failed webhook again",
	}, []auth.Role{auth.Service}, func(ctx context.Context, _ auth.Identity, _ *struct{}) (*api.Answer[Resent], error) {
		n, err := q.ResendAll(ctx)
		return &api.Answer[Resent]{Body: Resent{n}}, err
	})
	a.Route(huma.Operation{
		OperationID: "resend-webhook", Method: http.MethodPost, Path: failures + "/{id}/resend", Summary: "Send a failed webhook again",
	}, api.Staff, func(ctx context.Context, _ auth.Identity, in *api.Path) (*api.Answer[Resent], error) {
		n, err := q.resend(ctx, `id = $3`, in.ID)
		if n == 0 && err == nil {
			err = api.Fail(http.StatusNotFound, "no failure has this id; it may have been taken since")
		}
		return &api.Answer[Resent]{Body: Resent{n}}, err
	})
}

// Failures lists those that come after an id.
func (q *Queue) Failures(ctx context.Context, after string, limit int) ([]Failure, error) {
	return database.All(ctx, q.DB, func(row database.Row) (f Failure, err error) {
		err = row.Scan(&f.ID, &f.Type, &f.Subject, &f.At, &f.Tries, &f.Error, &f.NextTryAt)
		return f, err
	}, `SELECT id, type, subject, at, tries, error, due FROM webhooks WHERE tries > 0 AND id > $1 ORDER BY id LIMIT $2`, after, limit)
}

// ResendAll gives every failure a new day of tries, starting now. One that fails again meanwhile is not taken up twice.
func (q *Queue) ResendAll(ctx context.Context) (int64, error) {
	return q.resend(ctx, `since <> $2`)
}

func (q *Queue) resend(ctx context.Context, where string, args ...any) (int64, error) {
	return q.DB.InParts(ctx, `UPDATE webhooks SET due = $2, since = $2, tries = 0, error = ''
		WHERE id IN (SELECT id FROM webhooks WHERE tries > 0 AND `+where+` ORDER BY id LIMIT $1)`, append([]any{q.Now().UnixMilli()}, args...)...)
}
