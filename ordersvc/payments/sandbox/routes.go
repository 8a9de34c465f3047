package sandbox

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/ordersvc/payments"
)

var (
	//go:embed page.html
	pageText string
	page     = template.Must(template.New("").Parse(pageText))
)

// Serve adds the pay page, and the route that sets the faults.
func (s *Sandbox) Serve(a *api.API) {
	a.Mux.HandleFunc("GET "+payments.PagePath+"{session}", s.showPage)
	a.Mux.HandleFunc("POST "+payments.PagePath+"{session}", s.takeAttempt)
	a.Route(huma.Operation{
		OperationID: "put-sandbox-faults", Method: http.MethodPut, Path: "/v1/sandbox/faults", Summary: "Tell the sandbox how to misbehave",
	}, []auth.Role{auth.Service}, func(ctx context.Context, _ auth.Identity, in *struct{ Body Faults }) (*api.Answer[Faults], error) {
		return &api.Answer[Faults]{Body: in.Body}, s.Misbehave(ctx, in.Body)
	})
}

// PostTo makes a Config.Deliver that posts to a server's own webhook route, as an outside provider would.
func PostTo(server http.Handler) func(context.Context, http.Header, []byte) error {
	return func(ctx context.Context, header http.Header, body []byte) error {
		r, err := http.NewRequestWithContext(ctx, http.MethodPost, payments.WebhookPath, bytes.NewReader(body))
		if err != nil {
			return err
		}
		r.Header = header
		w := httptest.NewRecorder()
		if server.ServeHTTP(w, r); w.Code >= http.StatusMultipleChoices {
			return fmt.Errorf("the webhook was answered %d", w.Code)
		}
		return nil
	}
}

func (s *Sandbox) showPage(w http.ResponseWriter, r *http.Request) {
	due, err := s.due(r.PathValue("session"))
	if failed(w, r, err) {
		return
	}
	paid, err := s.payments(r.Context(), `session = $1 AND amount = $2`, due.Session, due.Amount)
	if failed(w, r, err) {
		return
	}
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	_ = page.Execute(w, map[string]any{"Amount": payments.Format(due.Amount, due.Currency), "Paid": len(paid) > 0, "Return": s.Return})
}

// takeAttempt answers the page's buttons with a redirect, and a program with JSON.
func (s *Sandbox) takeAttempt(w http.ResponseWriter, r *http.Request) {
	const largest = 1 << 40
	pressed := r.URL.Query().Get("pressed")
	a := Attempt{Outcome: pressed}
	err := json.NewDecoder(io.LimitReader(r.Body, 1024)).Decode(&a)
	if err != nil && !errors.Is(err, io.EOF) || a.Amount < 0 || a.Amount > largest || a.Outcome != "" && a.Outcome != "pay" && a.Outcome != "fail" {
		api.Fail(http.StatusUnprocessableEntity, `send nothing, or JSON with any of "outcome" ("pay" or "fail"), "amount" and "again"`).ServeHTTP(w, r)
		return
	}
	p, err := s.Pay(r.Context(), r.PathValue("session"), a)
	switch {
	case failed(w, r, err):
	case pressed != "":
		http.Redirect(w, r, s.Return, http.StatusSeeOther)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"paid": p.ID != "", "payment": p.ID, "amount": p.Amount, "currency": p.Currency})
	}
}

func failed(w http.ResponseWriter, r *http.Request, err error) bool {
	if errors.Is(err, payments.ErrRefused) {
		api.Fail(http.StatusNotFound, "there is no such payment").ServeHTTP(w, r)
	} else if err != nil {
		api.Fail(http.StatusServiceUnavailable, "the database failed; it is safe to try again").ServeHTTP(w, r)
	}
	return err != nil
}
