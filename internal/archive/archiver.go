package archive

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"tiffin/internal/journal"
	"tiffin/internal/lease"
	"tiffin/internal/periodic"
)

// An archiver is the archive during one term of the lease. It adds files to the manifest from several shards at once,
// and beside that tidies, which alone takes files out, one job at a time.
type archiver struct {
	*Archive
	lease writer

	slots     chan struct{} // bounds the segments in memory
	adding    sync.RWMutex  // shared by each segment, from looking up erasures until its files are listed
	complaint rate.Sometimes
}

func (a *Archive) archiver(l writer) *archiver {
	return &archiver{Archive: a, lease: l, slots: make(chan struct{}, atOnce), complaint: rate.Sometimes{Interval: time.Minute}}
}

// Run is the archiver. It returns when ctx ends.
func (a *Archive) Run(ctx context.Context, l lease.Lease) {
	var (
		w    = a.archiver(l)
		busy sync.Map
		jobs sync.WaitGroup
	)
	defer jobs.Wait()
	jobs.Go(func() { periodic.Run(ctx, a.config.Every, func() { w.report(ctx, "tidy", w.tidy(ctx)) }) })
	periodic.Run(ctx, a.config.Every, func() {
		for _, shard := range a.config.Journal.Shards() {
			if _, already := busy.LoadOrStore(shard, true); !already {
				jobs.Go(func() {
					defer busy.Delete(shard)
					w.report(ctx, "archive", w.catchUp(ctx, shard))
				})
			}
		}
	})
}

func (w *archiver) report(ctx context.Context, job string, err error) {
	if err != nil && ctx.Err() == nil {
		failures.WithLabelValues(job).Inc()
		w.complaint.Do(func() { slog.Error("the archiver failed, and will try again", "job", job, "error", err) })
	}
}

// catchUp archives a shard to its end.
func (w *archiver) catchUp(ctx context.Context, shard journal.Shard) (err error) {
	for more := true; more; {
		w.slots <- struct{}{}
		more, err = w.archiveSegment(ctx, shard)
		<-w.slots
		if err != nil {
			return fmt.Errorf("shard %d: %w", shard.Index, err)
		}
	}
	return nil
}

// archiveSegment moves the next fixes of a shard from the journal to the archive, and reports whether there are more.
func (w *archiver) archiveSegment(ctx context.Context, shard journal.Shard) (more bool, err error) {
	began := w.now()
	from, err := w.cursor(ctx, shard)
	if err != nil {
		return false, err
	}
	s := newSegment(shard.Of)
	reading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	next, err := w.config.Journal.Read(reading, shard, from, w.limits.segment, s.add)
	if err != nil {
		return false, fmt.Errorf("reading the journal: %w", err)
	}
	changes := []change{startCursor(shard, began), moveCursor(shard, from, next)}
	if more = s.size >= w.limits.segment; !more {
		changes = append(changes, caughtUp(shard, began))
	}
	if err := w.store(ctx, s, changes); err != nil {
		return false, err
	}
	archivedFixes.Add(float64(s.size))
	// A journal that can't be trimmed is no reason to fall behind it; the next trim makes up for this one.
	trimming, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	w.report(ctx, "trim", w.config.Journal.Trim(trimming, shard, next))
	return more, nil
}

// store uploads a segment's files, and lists them in one transaction with other changes.
func (w *archiver) store(ctx context.Context, s *segment, changes []change) error {
	w.adding.RLock()
	defer w.adding.RUnlock()
	erased, err := readErasures(ctx, w.config.DB, `through >= $1`, s.oldest)
	if err != nil {
		return err
	}
	var files []file
	for p, tracks := range s.piles() {
		out := output{w: w, pile: p, erased: erased, pace: &s.pace}
		for t := range tracks {
			if err := out.add(ctx, t); err != nil {
				return err
			}
		}
		if err := out.flush(ctx); err != nil {
			return err
		}
		files = append(files, out.files...)
	}
	return commit(ctx, w.lease, append(changes, list(files, newest)...)...)
}

// tidy does all that takes files out of the manifest.
func (w *archiver) tidy(ctx context.Context) error {
	return errors.Join(w.expire(ctx), w.scrub(ctx), w.merge(ctx), w.sweep(ctx))
}

// whileQuiet lets tidying read at a moment when no file is on its way in: not from this archiver, which waits, nor
// from an earlier or a later one, which the fence rules out. So a file that is loose then will never be listed, and
// every file that is listed after it has heeded the erasures that were known then.
func (w *archiver) whileQuiet(ctx context.Context, read change) error {
	w.adding.Lock()
	defer w.adding.Unlock()
	return commit(ctx, w.lease, read)
}
