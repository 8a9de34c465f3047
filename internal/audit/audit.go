// Package audit keeps the trail of what agents did, and of whose history they looked at. Nothing deletes from it.
package audit

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
)

// Migrations is the schema of the database that Serve takes.
//
//go:embed migrations
var Migrations embed.FS

type trail struct{ db *database.DB }

// Serve makes the trail a's auditor, and adds the route that reads it.
func Serve(a *api.API, db *database.DB) {
	a.Audit = trail{db}.record
	a.Route(huma.Operation{
		OperationID: "get-audit", Method: http.MethodGet, Path: "/v1/audit", Summary: "What agents did and looked at, newest first",
	}, api.Staff, trail{db}.list)
}

func (t trail) record(ctx context.Context, act api.Act) (answered func(int), err error) {
	id := rand.Text()
	err = t.db.Exec(ctx, `INSERT INTO audit (id, at, agent, action, rider, order_id, request, status) VALUES ($1, $2, $3, $4, $5, $6, $7, 0)`,
		id, time.Now().UnixMicro(), act.Agent, act.Action, act.Rider, act.Order, database.JSON{Of: act.Request})
	return func(status int) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second) // the agent may have hung up
		defer cancel()
		if err := t.db.Exec(ctx, `UPDATE audit SET status = $2 WHERE id = $1`, id, status); err != nil {
			slog.Warn("the audit trail lacks a call's outcome", "action", act.Action, "error", err)
		}
	}, err
}

// An AuditEntry is one call by an agent.
type AuditEntry struct { //nolint:revive // the name is also that of its schema, among every package's
	At int64 `json:"at"`
	api.Act
	Status int `json:"status,omitempty" doc:"The HTTP status. Without one, the call failed and may or may not have been applied."`
}

// Entries are a page of the trail.
type Entries struct {
	Entries []AuditEntry `json:"entries" nullable:"false"`
}

type filter struct {
	Agent api.ID     `query:"agent"`
	Rider api.ID     `query:"rider"`
	Order api.ID     `query:"order"`
	To    api.Millis `query:"to" default:"9007199254740991" minimum:"0" maximum:"9007199254740991" doc:"The latest time to include."`
	Limit int        `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

func (t trail) list(ctx context.Context, _ auth.Identity, f *filter) (*api.Answer[Entries], error) {
	where, args := `at < $2`, []any{f.Limit, int64(f.To+1) * 1000}
	for column, id := range map[string]api.ID{"agent": f.Agent, "rider": f.Rider, "order_id": f.Order} {
		if id != "" {
			args = append(args, id)
			where += fmt.Sprintf(` AND %s = $%d`, column, len(args))
		}
	}
	entries, err := database.All(ctx, t.db, func(row database.Row) (e AuditEntry, err error) {
		err = row.Scan(&e.At, &e.Agent, &e.Action, &e.Rider, &e.Order, database.JSON{Of: &e.Request}, &e.Status)
		e.At /= 1000
		return e, err
	}, `SELECT at, agent, action, rider, order_id, request, status FROM audit WHERE `+where+` ORDER BY at DESC LIMIT $1`, args...)
	return &api.Answer[Entries]{Body: Entries{entries}}, err
}
