package link

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// A Refusal is the API's last word on a call. After any other error, the call may or may not have been applied.
type Refusal struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Detail }

// Call makes an HTTP call with the session's token. It believes only answers that are the API's own: a proxy's error
// page or a hotspot's login page is neither a success nor a refusal.
func (s *Session) Call(method, path string, body any) error {
	ctx, cancel := context.WithTimeout(s.Context, patience)
	defer cancel()
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body) // only integers and strings
	}
	request, err := http.NewRequestWithContext(ctx, method, s.link.Server.api+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
	response, err := s.link.Server.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(io.LimitReader(response.Body, 1<<20)); err != nil {
		return err
	}
	var refusal Refusal
	switch status := response.StatusCode; {
	case json.Unmarshal(text, &refusal) != nil || status/100 != 2 && refusal.Code == "":
		return fmt.Errorf("%s %s: %s, and not from Tiffin's API", method, path, response.Status)
	case status/100 == 2:
		return nil
	case status == http.StatusUnauthorized:
		s.End(fmt.Errorf("%w: %s", ErrToken, refusal.Detail))
		return context.Cause(s.Context)
	case status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
		return &refusal
	}
	return fmt.Errorf("%s: %s", response.Status, refusal.Detail)
}
