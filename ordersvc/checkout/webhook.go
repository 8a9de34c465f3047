package checkout

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"tiffin/internal/api"
	"tiffin/ordersvc/payments"
)

const mostWebhookBytes = 256 << 10

// webhook answers 200 only once what the provider said is stored, so that it sends again what is not.
func (s *Service) webhook(w http.ResponseWriter, r *http.Request) {
	if problem := s.takeWebhook(w, r); problem != nil {
		problem.ServeHTTP(w, r)
	}
}

func (s *Service) takeWebhook(w http.ResponseWriter, r *http.Request) *api.Problem {
	if s.Provider == nil {
		return errOff
	}
	// Anybody may call this, and holds one of the order path's places meanwhile. Other routes give a body as long.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(5 * time.Second)) // the sandbox's calls have no connection
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mostWebhookBytes))
	if err != nil {
		return api.Fail(http.StatusBadRequest, "the body was cut short, or is over 256 KiB")
	}
	event, err := s.Provider.Verify(r.Header, body)
	if errors.Is(err, payments.ErrForged) {
		steps.WithLabelValues("forged").Inc()
		return api.Fail(http.StatusUnauthorized, payments.ErrForged.Error())
	} else if err != nil {
		return api.Fail(http.StatusBadRequest, err.Error())
	}
	ctx, cancel := context.WithTimeout(r.Context(), 15*time.Second)
	defer cancel()
	if err := s.Hear(ctx, event); err != nil {
		if r.Context().Err() == nil {
			slog.Error("cannot store what the payment provider said", "event", event.ID, "error", err)
		}
		return api.Fail(http.StatusServiceUnavailable, "a store failed; send it again")
	}
	return nil
}
