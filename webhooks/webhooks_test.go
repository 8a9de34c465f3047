package webhooks_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/database/databasetest"
	"tiffin/internal/wire"
	"tiffin/webhooks"
)

func secret(letter string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
}

func ok[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type received struct {
	header http.Header
	body   string
	at     time.Time
}

func (r received) id() string { return r.header.Get("webhook-id") }

// A rig is a queue on a clock of its own, and a backend.
type rig struct {
	*webhooks.Queue
	t       testing.TB
	backend *webhooks.Endpoint
	now     time.Time
	answer  func(w http.ResponseWriter, body string)
	mu      sync.Mutex
	got     []received
}

func newRig(t testing.TB, db *database.DB) *rig {
	r := &rig{t: t, now: time.Now(), answer: func(http.ResponseWriter, string) {}}
	r.Queue = &webhooks.Queue{DB: db, Now: func() time.Time { return r.now }}
	ok(0, r.Want(t.Context(), "*"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body := string(ok(io.ReadAll(req.Body)))
		r.mu.Lock()
		r.got = append(r.got, received{req.Header, body, r.now})
		r.mu.Unlock()
		r.answer(w, body)
	}))
	t.Cleanup(server.Close)
	r.backend = ok(webhooks.NewEndpoint(server.URL+"/?token=hidden", secret("n")+" "+secret("o"), auth.Links{Secret: []byte("s"), Base: "http://tiffin.test"}))
	return r
}

func each(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	databasetest.Each(t, webhooks.Migrations, func(t *testing.T, db *database.DB) { test(t, newRig(t, db)) })
}

func status(code int) func(http.ResponseWriter, string) {
	return func(w http.ResponseWriter, _ string) { w.WriteHeader(code) }
}

// change queues an event of a kind for each order.
func (r *rig) change(kind string, orders ...string) {
	ok(0, r.DB.Write(r.t.Context(), func(tx database.Tx) error {
		for _, id := range orders {
			r.now = r.now.Add(time.Microsecond)
			ok(0, r.Changed(r.t.Context(), tx, wire.Change{Event: kind, At: 1798900000123, Order: &wire.Order{ID: id, State: wire.Accepted}}))
		}
		return nil
	}))
}

func (r *rig) after(d time.Duration) []received {
	r.now, r.got = r.now.Add(d), nil
	ok(0, r.Step(r.t.Context(), r.backend))
	r.mu.Lock() // a call that was cut has sent nothing that orders its write before this read
	defer r.mu.Unlock()
	return r.got
}

func (r *rig) failures() []webhooks.Failure { return ok(r.Failures(r.t.Context(), "", 10_000)) }

func numbered(n int) (orders []string) {
	for i := range n {
		orders = append(orders, fmt.Sprint("o", i))
	}
	return orders
}

func TestWhatIsCommittedAndWantedIsSentSignedByEachSecret(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		ok(0, r.Want(t.Context(), "order.near_*", "order.accept"))
		r.change("accept", "o1")
		r.change("ready", "o1")
		_ = r.DB.Write(t.Context(), func(tx database.Tx) error {
			return errors.Join(r.Changed(t.Context(), tx, wire.Change{Event: "accept", Order: &wire.Order{ID: "undone"}}), io.EOF)
		})
		if stored := ok(database.Column[string](r.DB.QueryRowContext(t.Context(), `SELECT data FROM webhooks`))); strings.Contains(stored, "track") {
			t.Errorf("the tracking link is stored: %s", stored)
		}
		got := r.after(0)
		if len(got) != 1 || len(r.after(time.Hour)) != 0 {
			t.Fatalf("sent %+v, and then %+v", got, r.got)
		}
		for _, want := range []string{`"type":"order.accept"`, `"timestamp":"2027-01-02T14:26:40.123Z"`, `"id":"o1"`, `"track_url":"http://tiffin.test/track#`} {
			if !strings.Contains(got[0].body, want) {
				t.Errorf("%s is not in %s", want, got[0].body)
			}
		}
		for letter, holds := range map[string]bool{"n": true, "o": true, "x": false} {
			if err := ok(standard.NewWebhook(secret(letter))).Verify([]byte(got[0].body), got[0].header); (err == nil) != holds {
				t.Errorf("with secret %s: %v", letter, err)
			}
		}
	})
}

func TestANodeQueuesWhatAnotherHasAskedFor(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		other := &webhooks.Queue{DB: r.DB}
		for want, patterns := range [][]string{nil, {"order.ready"}, {"order.*"}} {
			ok(0, other.Want(t.Context(), patterns...))
			ok(0, r.ReadWanted(t.Context()))
			r.change("accept", "o1")
			if r.change("ready", "o1"); len(r.after(0)) != want {
				t.Errorf("for %q, %d came", patterns, len(r.got))
			}
		}
	})
}

func TestAnEventIsTriedForADayAndCanThenBeSentAgain(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.answer = status(http.StatusInternalServerError)
		r.change("accept", "o1")
		tries := r.after(0)
		for next := r.failures()[0].NextTryAt; next != 0 && len(tries) < 100; next = r.failures()[0].NextTryAt {
			if early := r.after(time.UnixMilli(next - 1).Sub(r.now)); len(early) > 0 {
				t.Fatal("it was tried before its time")
			}
			tries = append(tries, r.after(time.Millisecond)...)
		}
		f, first, span := r.failures()[0], tries[1].at.Sub(tries[0].at), r.now.Sub(tries[0].at)
		if len(tries) > 20 || first > 5*time.Second || span < 24*time.Hour-time.Second || span > 28*time.Hour || len(r.after(24*time.Hour)) > 0 {
			t.Errorf("%d tries over %v, the second after %v", len(tries), span, first)
		}
		if f.Tries != len(tries) || f.Subject != "o1" || f.Error != "the answer was 500" {
			t.Errorf("listed as %+v", f)
		}
		r.answer = status(http.StatusNoContent)
		if n := ok(r.ResendAll(t.Context())); n != 1 || len(r.after(0)) != 1 || len(r.failures()) != 0 {
			t.Fatalf("%d were to be sent again, and %d were", n, len(r.got))
		}
		if slices.ContainsFunc(append(tries, r.got...), func(try received) bool { return try.id() != f.ID || try.body != tries[0].body }) {
			t.Error("the id or the body changed between tries")
		}
	})
}

func TestEachWayToFailIsListedWithoutTheAddress(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.answer = func(w http.ResponseWriter, body string) {
			switch {
			case strings.Contains(body, `"moved"`):
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(http.StatusTemporaryRedirect)
			case strings.Contains(body, `"busy"`):
				w.Header().Set("Retry-After", "600")
				w.WriteHeader(http.StatusTooManyRequests)
			case strings.Contains(body, `"cut"`):
				panic(http.ErrAbortHandler)
			}
		}
		r.change("accept", "moved", "busy", "cut", "fine")
		got, f := r.after(0), r.failures()
		if len(got) != 4 || len(f) != 3 || f[0].Error != "the answer was 307" || f[1].NextTryAt != r.now.Add(10*time.Minute).UnixMilli() || strings.Contains(f[2].Error, "hidden") {
			t.Errorf("%d were sent, and failed as %+v", len(got), f)
		}
	})
}

func TestABacklogKeepsEachOrdersEventsInOrder(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		kinds := []string{"accept", "ready", "pickup", "deliver"}
		for _, id := range numbered(5) {
			for _, kind := range kinds {
				r.change(kind, id)
			}
		}
		r.change("import", numbered(300)[5:]...)
		got := r.after(0)
		for _, id := range numbered(5) {
			own := slices.DeleteFunc(slices.Clone(got), func(e received) bool { return !strings.Contains(e.body, `"`+id+`"`) })
			if len(got) != 315 || !slices.EqualFunc(own, kinds, func(e received, kind string) bool { return strings.Contains(e.body, "order."+kind) }) {
				t.Fatalf("of %d, those of %s came as %+v", len(got), id, own)
			}
		}
	})
}

func TestOneSlowAnswerHoldsUpNoOtherEventAndIsNotLostByStopping(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		var others, running sync.WaitGroup
		stuck, released := make(chan struct{}), make(chan struct{})
		r.answer = func(_ http.ResponseWriter, body string) {
			if !strings.Contains(body, `"slow"`) {
				others.Done()
				return
			}
			select {
			case stuck <- struct{}{}:
				<-released
			case <-released:
			}
		}
		r.change("accept", append([]string{"slow"}, numbered(200)...)...)
		others.Add(200)
		ctx, stop := context.WithCancel(t.Context())
		running.Go(func() { r.Run(ctx, r.backend) })
		<-stuck
		others.Wait()
		for ok(database.Column[int](r.DB.QueryRowContext(ctx, `SELECT count(*) FROM webhooks`))) > 1 {
			time.Sleep(10 * time.Millisecond)
		}
		stop()
		running.Wait()
		close(released)
		if got := r.after(0); len(got) != 1 || !strings.Contains(got[0].body, `"slow"`) {
			t.Errorf("after the stop: %+v", got)
		}
	})
}

func TestTheQueueKeepsEveryEventFor14Days(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.answer = status(http.StatusGone)
		r.change("accept", numbered(600)...)
		r.after(13 * 24 * time.Hour)
		ok(0, r.Tidy(t.Context()))
		if f := ok(r.Failures(t.Context(), "", 1000)); len(f) != 600 || !slices.Equal(ok(r.Failures(t.Context(), f[0].ID, 1)), f[1:2]) {
			t.Fatalf("kept %d", len(f))
		}
		r.change("accept", "young")
		r.after(2 * 24 * time.Hour)
		if ok(0, r.Tidy(t.Context())); len(r.failures()) != 1 {
			t.Errorf("kept %+v", r.failures())
		}
	})
}

// BenchmarkEvent is an event's whole cost on SQLite, the backend's part included: queued, signed, sent and deleted.
func BenchmarkEvent(b *testing.B) {
	db := ok(database.OpenSQLite(filepath.Join(b.TempDir(), "test.db")))
	defer db.Close()
	ok(0, db.Migrate(b.Context(), "webhooks", webhooks.Migrations))
	r := newRig(b, db)
	b.ResetTimer()
	r.change("accept", numbered(b.N)...)
	ok(0, r.Tidy(b.Context()))
	if got := len(r.after(0)); got != b.N {
		b.Fatalf("%d of %d arrived", got, b.N)
	}
}
