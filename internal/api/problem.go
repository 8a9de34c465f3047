package api

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/wire"
)

// A Problem is an RFC 9457 error.
type Problem struct {
	Status int         `json:"status"`
	Title  string      `json:"title"`
	Code   string      `json:"code" doc:"Stable: programs should branch on this."`
	Detail string      `json:"detail" doc:"The cause, for a person."`
	Order  *wire.Order `json:"order,omitempty" doc:"With a 409 about an order: the order as it is."`
}

var codes = map[int]string{
	http.StatusBadRequest:            "malformed",
	http.StatusUnauthorized:          "unauthorized",
	http.StatusForbidden:             "forbidden",
	http.StatusNotFound:              "not_found",
	http.StatusMethodNotAllowed:      "method_not_allowed",
	http.StatusRequestTimeout:        "timeout",
	http.StatusRequestEntityTooLarge: "too_large",
	http.StatusUnprocessableEntity:   "invalid",
	http.StatusTooManyRequests:       "rate_limited",
	http.StatusServiceUnavailable:    "unavailable",
}

// Fail makes the problem that goes with an HTTP status.
func Fail(status int, detail string) *Problem {
	code, ok := codes[status]
	if !ok {
		code = "internal"
	}
	return &Problem{Status: status, Title: http.StatusText(status), Code: code, Detail: detail}
}

// Conflict makes a 409, whose code says of which kind.
func Conflict(code, detail string) *Problem { return Fail(http.StatusConflict, detail).WithCode(code) }

// WithCode gives the problem a code other than its status's own.
func (p *Problem) WithCode(code string) *Problem {
	p.Code = code
	return p
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus tells huma the status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType tells huma the media type.
func (p *Problem) ContentType(string) string { return "application/problem+json" }

// ServeHTTP answers with the problem.
func (p *Problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", p.ContentType(""))
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // a client that has gone needs no answer
}

// After answers with the problem, and with the seconds after which to try again.
func (p *Problem) After(seconds int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		later(w, r, seconds)
		p.ServeHTTP(w, r)
	})
}

func later(w http.ResponseWriter, r *http.Request, seconds int) {
	w.Header().Set("Retry-After", strconv.Itoa(seconds))
	if r.ContentLength != 0 && r.ProtoMajor == 1 {
		w.Header().Set("Connection", "close") // or net/http would wait for the body before it answers
	}
}

// huma's own errors, about parameters and bodies, become problems too.
func init() {
	huma.NewError = func(status int, detail string, errs ...error) huma.StatusError {
		const mostCauses = 10
		if detail == "cannot read request body" { // it was cut short or badly chunked, which huma takes for our fault
			status = http.StatusBadRequest
		}
		causes := []string{detail}
		for _, err := range errs[:min(len(errs), mostCauses)] {
			if d, ok := err.(huma.ErrorDetailer); ok {
				causes = append(causes, d.ErrorDetail().Location+": "+d.ErrorDetail().Message)
				if d.ErrorDetail().Message == errManyValues.Error() {
					status = http.StatusRequestEntityTooLarge
				}
			}
		}
		return Fail(status, strings.Join(causes, "; "))
	}
}
