package tiffin

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"tiffin/mobile-sdk-go/internal/link"
	"tiffin/mobile-sdk-go/internal/outbox"
)

// The types of tap that are not an order's events.
const startShift, endShift = "start_shift", "end_shift"

// StartShift queues the start of a shift. Like every tap, it is on disk when the call returns, and is sent in its turn
// with its own time: at, by the phone's clock, or 0 for now. If the server refuses it, OnProblem says so.
func (r *Rider) StartShift(at int64) error { return r.tap(startShift, "", at) }

// EndShift queues the end of the shift.
func (r *Rider) EndShift(at int64) error { return r.tap(endShift, "", at) }

// Pickup queues the tap that says the rider has the food.
func (r *Rider) Pickup(order string, at int64) error { return r.move("pickup", order, at) }

// Deliver queues the tap that says the customer has the food.
func (r *Rider) Deliver(order string, at int64) error { return r.move("deliver", order, at) }

func (r *Rider) move(event, order string, at int64) error {
	if err := checkID("an order's", order); err != nil {
		return err
	}
	return r.tap(event, order, at)
}

func (r *Rider) tap(kind, order string, at int64) error {
	return r.outbox.AddTap(outbox.Tap{Stamp: r.stamp(at), ID: rand.Text(), Type: kind, Order: order})
}

// sendTaps sends each tap until it is applied or refused, and only then the next, for as long as the session lasts.
func (r *Rider) sendTaps(s *link.Session) {
	const failuresWorthTelling = 3
	for backoff, failures := (link.Backoff{}), 0; s.Context.Err() == nil; {
		changed, taps := r.outbox.Changed(), r.outbox.Taps()
		if len(taps) == 0 {
			select {
			case <-changed:
			case <-s.Context.Done():
			}
			continue
		}
		t := taps[0]
		answer, err := r.sendTap(s, t)
		if refusal, ok := errors.AsType[*link.Refusal](err); ok {
			r.report(Problem{Kind: "tap", Code: refusal.Code, Detail: refusal.Detail, Order: t.Order, Tap: t.Type})
		} else if err != nil {
			if failures++; failures == failuresWorthTelling && s.Context.Err() == nil { // the link is up, so perhaps Config.URL is wrong
				r.report(Problem{Kind: "api", Code: "unavailable", Detail: err.Error(), Order: t.Order, Tap: t.Type})
			}
			backoff.Wait(s.Context)
			continue
		}
		if r.outbox.TapDone(t); t.Order == "" {
			r.app.post(func() { r.shiftAnswered(answer) })
		}
		backoff, failures = link.Backoff{}, 0
	}
}

func (r *Rider) sendTap(s *link.Session, t outbox.Tap) ([]byte, error) {
	if t.Order == "" {
		return s.Call(http.MethodPut, "/v1/riders/"+segment(r.id)+"/shift", map[string]any{"on": t.Type == startShift, "at": t.Time})
	}
	return s.Call(http.MethodPost, "/v1/orders/"+segment(t.Order)+"/events", map[string]any{"id": t.ID, "type": t.Type, "at": t.Time})
}

// Accept takes an offer, and waits up to 10 s for the server's answer. An offer lasts seconds, so this is not queued:
// it fails if the phone is offline, or the offer has expired or been withdrawn. OnTrip is the last word on who has an order.
func (r *Rider) Accept(offer string) error { return r.answer(offer, "accept") }

// Decline passes an offer on to another rider. It waits and fails as Accept does.
func (r *Rider) Decline(offer string) error { return r.answer(offer, "decline") }

func (r *Rider) answer(offer, answer string) error {
	if err := checkID("an offer's", offer); err != nil {
		return err
	}
	s := r.link.Session()
	if s == nil {
		return errors.New("offline: the server cannot be reached")
	}
	_, err := s.Call(http.MethodPost, "/v1/offers/"+segment(offer)+"/"+answer, nil)
	return err
}

// segment escapes an id for a path, in which the ids "." and ".." would mean something else.
func segment(id string) string { return strings.ReplaceAll(url.PathEscape(id), ".", "%2E") }
