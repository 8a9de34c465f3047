package main

import (
	"context"
	"log/slog"
	"time"

	"tiffin/internal/live"
	"tiffin/internal/periodic"
)

// dropQuietRiders does for the embedded stores what Redis does by itself.
func (s *stores) dropQuietRiders(ctx context.Context) {
	periodic.Run(ctx, time.Hour, func() {
		before := time.Now().Add(-live.KeepFor).UnixMilli()
		if index, embedded := s.index.(*live.Memory); embedded {
			index.Expire(before)
		}
		if s.sqlite != nil {
			reportExpiry(ctx, s.sqlite.Prune(ctx, before))
		}
	})
}

// expirePositions applies --retention to riders' last positions.
func (s *stores) expirePositions(ctx context.Context, every, retention time.Duration) {
	periodic.Run(ctx, every, func() { reportExpiry(ctx, s.sqlite.Expire(ctx, time.Now().Add(-retention).UnixMilli(), s.index)) })
}

func reportExpiry(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Error("cannot delete old positions", "error", err)
	}
}
