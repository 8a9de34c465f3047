package link

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
)

// A Refusal is the API's last word on a call. After any other error, the call may or may not have been applied.
type Refusal struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Detail }

// Call makes an HTTP call with the session's token, and returns the answer's JSON.
func (s *Session) Call(method, path string, body any) ([]byte, error) {
	ctx, cancel := context.WithTimeout(s.Context, patience)
	defer cancel()
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body) // only integers and strings
	}
	request, err := http.NewRequestWithContext(ctx, method, s.link.Server.api+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
	response, err := s.link.Server.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(io.LimitReader(response.Body, 1<<20)); err != nil {
		return nil, err
	}
	return s.believe(response.StatusCode, text)
}

// believe takes only the API's own word: a proxy's error page or a hotspot's login page is neither a success nor a
// refusal. Nor is the API's complaint about how the call arrived, as when the URL has a path too many.
func (s *Session) believe(status int, text []byte) (answer []byte, err error) {
	var body struct {
		ID     string // of the rider, order or offer, in every success
		Status int    // in every problem
		Refusal
	}
	_ = json.Unmarshal(text, &body) // what cannot be read stays empty
	switch {
	case status/100 == 2 && body.ID != "":
		return text, nil
	case status/100 == 2 || body.Status != status || body.Code == "":
		return nil, fmt.Errorf("%s answered %d, and not as Tiffin's API does", s.link.Server.api, status)
	case status == http.StatusUnauthorized:
		s.End(fmt.Errorf("%w: %s", ErrToken, body.Detail))
		return nil, context.Cause(s.Context)
	case slices.Contains(refusals, status) && body.Code != "no_route":
		return nil, &body.Refusal
	}
	return nil, fmt.Errorf("%s answered %d: %s", s.link.Server.api, status, body.Detail)
}

var refusals = []int{http.StatusForbidden, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}
