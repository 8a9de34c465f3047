package link

import (
	"context"
	"math/rand/v2"
	"time"
)

const firstWait, longestWait = time.Second, 15 * time.Second

// A Backoff spaces out attempts. Each wait is random up to a ceiling that doubles, so that a fleet which lost its
// server together does not come back together.
type Backoff struct{ ceiling time.Duration }

// Wait reports false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context) bool {
	b.ceiling = min(max(2*b.ceiling, firstWait), longestWait)
	select {
	case <-time.After(rand.N(b.ceiling)):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
