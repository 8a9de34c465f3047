package devices

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/periodic"
)

// A node takes fixes over a connection that is already open only for trustFor after it last asked the database what is
// revoked, and a revocation takes that long to return. So there is no news that a node could miss.
const (
	trustFor  = time.Second
	readEvery = trustFor / 4
)

// holds are the credentials that this node's connections logged in with.
type holds struct {
	mu       sync.Mutex
	byDevice map[string][]*Hold

	reading chan struct{}             // a lock that can be given up on
	seen    int64                     // the highest revocation, under reading
	asOf    atomic.Pointer[time.Time] // each hold that was revoked before then has been told
}

// A Hold is a connection's use of a credential.
type Hold struct {
	Device   string
	registry *Registry
	revoked  func()
}

// Hold is Verify for a connection. Unless it fails, it calls revoked, which must not block, if the credential is
// revoked before Release.
func (r *Registry) Hold(ctx context.Context, credential string, revoked func()) (auth.Identity, *Hold, error) {
	h := &Hold{registry: r, revoked: revoked}
	h.Device, _ = digest(credential)
	r.mu.Lock() // before the credential is read, so that it misses no revocation in between
	r.byDevice[h.Device] = append(r.byDevice[h.Device], h)
	r.mu.Unlock()
	who, err := r.Verify(ctx, credential)
	if err != nil {
		h.Release()
		return who, nil, err
	}
	return who, h, nil
}

// Release ends the hold.
func (h *Hold) Release() {
	r := h.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byDevice[h.Device] = slices.DeleteFunc(r.byDevice[h.Device], func(other *Hold) bool { return other == h }); len(r.byDevice[h.Device]) == 0 {
		delete(r.byDevice, h.Device)
	}
}

// Current reports whether the hold would have been told of any revocation that had returned by now.
func (h *Hold) Current(now time.Time) bool { return h.registry.readSince(now.Add(-trustFor)) }

// Renew makes the hold Current.
func (h *Hold) Renew(ctx context.Context, now time.Time) error {
	return h.registry.readRevocations(ctx, now.Add(-trustFor))
}

func (r *Registry) readSince(t time.Time) bool {
	asOf := r.asOf.Load()
	return asOf != nil && asOf.After(t)
}

// readRevocations tells the holds of all that was revoked before a time.
func (r *Registry) readRevocations(ctx context.Context, before time.Time) error {
	select {
	case r.reading <- struct{}{}:
		defer func() { <-r.reading }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if r.readSince(before) {
		return nil
	}
	start, seen := time.Now(), r.seen
	err := database.Each(ctx, r.db, func(row database.Row) error {
		var id string
		if err := row.Scan(&id, &seen); err != nil {
			return err
		}
		r.mu.Lock()
		told := slices.Clone(r.byDevice[id])
		r.mu.Unlock()
		for _, h := range told {
			h.revoked()
		}
		return nil
	}, `SELECT id, revocation FROM devices WHERE revocation > $1 ORDER BY revocation`, r.seen)
	if err == nil {
		r.seen = seen
		r.asOf.Store(&start)
	}
	return err
}

// Run keeps holds current until ctx ends, so that no fix has to wait for that.
func (r *Registry) Run(ctx context.Context) {
	periodic.Run(ctx, readEvery, func() {
		r.mu.Lock()
		held := len(r.byDevice) > 0
		r.mu.Unlock()
		if held {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			_ = r.readRevocations(ctx, time.Now()) // the next fix tries again, and reports it
		}
	})
}
