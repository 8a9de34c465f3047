package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"tiffin/internal/auth"
)

const (
	// SmallBody is what anyone may make the server hold, in any number of calls.
	SmallBody = 64 << 10

	mostLargeBodies = 4       // at once, from one person
	mostValues      = 100_000 // in a JSON body. Each can cost hundreds of times its bytes, in validation errors.
)

var (
	errManyValues = fmt.Errorf("it holds over %d values", mostValues)
	errManyBodies = Fail(http.StatusTooManyRequests, fmt.Sprintf("this caller is sending %d large bodies already; it is safe to try again", mostLargeBodies))
)

func unmarshal(text []byte, into any) error {
	if countValues(text) > mostValues {
		return errManyValues
	}
	return json.Unmarshal(text, into)
}

// countValues counts the elements and members in JSON, at any depth. An empty array or object counts as holding one.
func countValues(text []byte) (count int) {
	for i, quoted := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == ',' || c == '[' || c == '{'):
			count++
		}
	}
	return count
}

// largeBodies counts those that are being read or worked on, by whose they are.
type largeBodies struct {
	mu sync.Mutex
	of map[string]int
}

// TakeLargeBody is for a body that may be over SmallBody. Unless it refuses, call done when the body is no longer held.
func (a *API) TakeLargeBody(who auth.Identity) (done func(), refusal *Problem) {
	if who.IsStaff() {
		return func() {}, nil
	}
	l, person := &a.large, string(who.Role)+" "+who.ID
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.of[person] == mostLargeBodies {
		return nil, errManyBodies
	}
	l.of[person]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.of[person]--; l.of[person] == 0 {
			delete(l.of, person)
		}
	}, nil
}

// makeRoom counts a call, and its body, against the limits of someone whose token has been verified.
func (a *API) makeRoom(who auth.Identity, route string, r *http.Request) (done func(), refusal *Problem) {
	switch verified := a.needToken[route]; {
	case verified && !a.withinRate(who, route):
		return nil, tooOften
	case verified && (r.ContentLength < 0 || r.ContentLength > SmallBody):
		return a.TakeLargeBody(who)
	}
	return func() {}, nil
}
