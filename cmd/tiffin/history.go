package main

import (
	"context"

	"tiffin/broker"
	"tiffin/internal/archive"
	"tiffin/internal/history"
	"tiffin/internal/lease"
)

// addHistory adds the archive, and the routes that read and erase past fixes. It comes after addRoads.
func (n *node) addHistory(context.Context, *broker.Config) error {
	s, flags := &n.stores, &n.config.Stores
	past := archive.New(archive.Config{DB: s.db, Journal: s.journal, Files: s.files, Every: flags.ArchiveEvery, Retention: flags.Retention})
	history.Serve(n.routes, past)
	history.ServeRides(n.routes, past, n.matcher)
	erasers := []history.Eraser{past.Erase, n.fixes.Forget}
	if s.sqlite != nil {
		erasers = append(erasers, s.sqlite.Forget)
	}
	history.ServeErasure(n.routes, past, erasers...)
	n.jobs = append(n.jobs, past.Watch)
	if s.sqlite != nil && flags.Retention > 0 { // in Redis, positions expire by themselves
		n.jobs = append(n.jobs, func(ctx context.Context) { s.expirePositions(ctx, flags.ArchiveEvery, flags.Retention) })
	}
	if flags.has("archive") {
		n.jobs = append(n.jobs, func(ctx context.Context) { lease.Hold(ctx, s.db, "archive", past.Run) })
	}
	return nil
}
