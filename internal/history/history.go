// Package history streams a rider's past fixes, in the format that the caller's tools read.
package history

import (
	"bufio"
	"context"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// A Span is a stretch of one rider's history.
type Span struct {
	ID   api.ID     `path:"id"`
	From api.Millis `query:"from" doc:"The earliest ts to include. Without it, history starts at the beginning."`
	To   api.Millis `query:"to" default:"9007199254740991" doc:"The latest ts to include."`
}

func (s Span) check() error {
	if s.From > s.To {
		return api.Fail(http.StatusUnprocessableEntity, "from is after to")
	}
	return nil
}

type input struct {
	Span
	Format string `query:"format" default:"jsonl" enum:"jsonl,gpx,geojson,csv"`
}

// A Store holds riders' histories.
type Store interface {
	// History yields a rider's entries with from <= ts <= to, in order of ts.
	History(ctx context.Context, rider string, from, to int64) iter.Seq2[wire.Entry, error]
}

// Serve adds the route that streams a history.
func Serve(a *api.API, store Store) {
	content := map[string]*huma.MediaType{}
	for _, f := range formats {
		content[f.mediaType] = &huma.MediaType{}
	}
	a.Route(huma.Operation{
		OperationID: "get-history", Method: http.MethodGet, Path: "/v1/riders/{id}/history", Summary: "A rider's fixes, in order of ts",
		Metadata: api.Audited,
		Responses: map[string]*huma.Response{
			"200":     {Description: "Each fix with its verdict.", Content: content},
			"default": {Description: "Error", Content: map[string]*huma.MediaType{"application/problem+json": {Schema: a.Schema[api.Problem]()}}},
		},
	}, api.Staff, func(_ context.Context, _ auth.Identity, in *input) (*huma.StreamResponse, error) {
		if err := in.check(); err != nil {
			return nil, err
		}
		return &huma.StreamResponse{Body: func(call huma.Context) {
			r, w := humago.Unwrap(call)
			f, out := formats[in.Format], &impatient{w: w}
			call.SetHeader("Content-Type", f.mediaType)
			err := f.write(out, string(in.ID), store.History(call.Context(), string(in.ID), int64(in.From), int64(in.To)))
			if err == nil || call.Context().Err() != nil {
				return
			}
			slog.Warn("cannot send a history", "error", err)
			if out.begun {
				panic(http.ErrAbortHandler) // a broken connection tells the caller that this is not the whole
			}
			api.Fail(http.StatusServiceUnavailable, "a store failed; it is safe to try again").ServeHTTP(w, r)
		}}, nil
	})
}

func (f format) write(to io.Writer, rider string, entries iter.Seq2[wire.Entry, error]) error {
	w := bufio.NewWriterSize(to, 64<<10)
	pending, separator := f.head(rider), ""
	for e, err := range entries {
		if err != nil {
			return err
		}
		if _, err := w.Write(f.entry(append(append(w.AvailableBuffer(), pending...), separator...), e)); err != nil {
			return err
		}
		pending, separator = "", f.separator
	}
	if _, err := w.WriteString(pending + f.foot); err != nil {
		return err
	}
	return w.Flush()
}

// impatient gives up on a caller who has stopped reading, however long the whole answer takes.
type impatient struct {
	w     http.ResponseWriter
	begun bool
}

func (i *impatient) Write(b []byte) (int, error) {
	i.begun = true
	if err := http.NewResponseController(i.w).SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
		return 0, err
	}
	return i.w.Write(b)
}
