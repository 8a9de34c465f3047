package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
)

// Serve adds the routes for statements, balances and payouts.
func (l *Ledger) Serve(a *api.API) {
	a.Route(huma.Operation{
		OperationID: "get-statement", Method: http.MethodGet, Path: "/v1/statement", Summary: "An account's entries, oldest first",
		Description: "A customer, a restaurant or a rider gets their own. Staff name the account.", Metadata: api.Audited,
		Responses: map[string]*huma.Response{
			"200":     {Description: "A page, or as CSV the whole period.", Content: map[string]*huma.MediaType{"application/json": {Schema: a.Schema[Statement]()}, "text/csv": {}}},
			"default": {Description: "Error", Content: map[string]*huma.MediaType{"application/problem+json": {Schema: a.Schema[api.Problem]()}}},
		},
	}, auth.Roles, l.getStatement)
	a.Route(huma.Operation{
		OperationID: "get-trial-balance", Method: http.MethodGet, Path: "/v1/ledger", Summary: "The trial balance",
	}, api.Staff, l.getTrialBalance)
	a.Route(huma.Operation{
		OperationID: "get-balances", Method: http.MethodGet, Path: "/v1/ledger/balances", Summary: "Who in a book is owed what",
	}, api.Staff, l.getBalances)
	a.Route(huma.Operation{
		OperationID: "put-payout", Method: http.MethodPut, Path: "/v1/payouts/{id}", Summary: "Record a payout",
		Description: "Answers 201, or 200 on a repeat, or 409 with the code over_balance or exists.", DefaultStatus: http.StatusCreated,
	}, []auth.Role{auth.Service}, l.putPayout)
}

// Until is the end of a period.
type Until struct {
	To api.Millis `query:"to" default:"9007199254740991" doc:"Leave out what was posted at this time or later."`
}

type statementCall struct {
	Book   Book       `query:"book" enum:"customer,restaurant,rider,platform,tax,provider,bank"`
	Holder api.ID     `query:"holder"`
	From   api.Millis `query:"from" doc:"Leave out what was posted before this time."`
	Until
	After  string `query:"after" maxLength:"2000" doc:"The next of the page before."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Format string `query:"format" default:"json" enum:"json,csv"`
}

// A Statement is one page of an account.
type Statement struct {
	Balances []Balance       `json:"balances,omitempty" doc:"For the whole period; on the first page only."`
	Lines    []StatementLine `json:"lines" nullable:"false"`
	Next     string          `json:"next,omitempty" doc:"Send it as after for the next page."`
}

func (in *statementCall) account(who auth.Identity) (Account, error) {
	if who.IsStaff() {
		named := Account{in.Book, string(in.Holder)}
		return named, named.check()
	}
	own := Account{Book(who.Role), who.ID}
	if own != (Account{cmp.Or(in.Book, own.Book), cmp.Or(string(in.Holder), own.Holder)}) {
		return own, api.Fail(http.StatusForbidden, "you may read only your own statement")
	}
	return own, nil
}

func (l *Ledger) getStatement(ctx context.Context, who auth.Identity, in *statementCall) (*huma.StreamResponse, error) {
	after, to := cursor{at: int64(in.From)}, int64(in.To)
	account, err := in.account(who)
	if err == nil && in.After != "" {
		after, err = parseCursor(in.After)
	}
	switch {
	case err != nil:
		return nil, err
	case in.From > in.To:
		return nil, api.Fail(http.StatusUnprocessableEntity, "from is after to")
	case in.Format == "csv":
		return l.csvStatement(ctx, account, after, to)
	}
	lines, next, err := l.lines(ctx, account, after, to, in.Limit)
	page := Statement{Lines: lines}
	if next != nil {
		page.Next = next.String()
	}
	if err == nil && in.After == "" {
		page.Balances, err = l.balances(ctx, account, int64(in.From), to)
	}
	return &huma.StreamResponse{Body: func(call huma.Context) {
		call.SetHeader("Content-Type", "application/json")
		_ = json.NewEncoder(call.BodyWriter()).Encode(page) // a client that has gone needs no answer
	}}, err
}

func (l *Ledger) getTrialBalance(ctx context.Context, _ auth.Identity, in *Until) (*api.Answer[TrialBalance], error) {
	trial, err := l.TrialBalance(ctx, int64(in.To))
	return &api.Answer[TrialBalance]{Body: trial}, err
}

type balancesCall struct {
	Book  Book   `query:"book" required:"true" enum:"customer,restaurant,rider"`
	After api.ID `query:"after" doc:"The next of the page before."`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000" doc:"Holders to look at. Those at 0 are left out."`
}

// Balances are a page of one book's accounts.
type Balances struct {
	Accounts []Total `json:"accounts" nullable:"false"`
	Next     string  `json:"next,omitempty" doc:"Send it as after for the next page."`
}

func (l *Ledger) getBalances(ctx context.Context, _ auth.Identity, in *balancesCall) (*api.Answer[Balances], error) {
	accounts, next, err := l.holders(ctx, in.Book, string(in.After), in.Limit)
	return &api.Answer[Balances]{Body: Balances{accounts, next}}, err
}

type payoutAnswer struct {
	Status int
	Body   Payout
}

func (l *Ledger) putPayout(ctx context.Context, _ auth.Identity, in *api.Call[Payout]) (*payoutAnswer, error) {
	created, err := l.PayOut(ctx, string(in.ID), in.Body)
	if created {
		return &payoutAnswer{http.StatusCreated, in.Body}, err
	}
	return &payoutAnswer{http.StatusOK, in.Body}, err
}
