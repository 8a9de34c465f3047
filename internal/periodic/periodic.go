// Package periodic runs work at intervals.
package periodic

import (
	"context"
	"time"
)

// Run calls do now, and then at intervals until ctx ends.
func Run(ctx context.Context, every time.Duration, do func()) {
	for tick := time.Tick(every); ctx.Err() == nil; {
		do()
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}
