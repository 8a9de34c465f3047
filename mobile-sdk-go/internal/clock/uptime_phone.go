//go:build linux || darwin

package clock

import "golang.org/x/sys/unix"

// uptime goes on while the phone sleeps. Go's monotonic clock does not, so each sleep would look like a clock being set.
func uptime() int64 {
	var t unix.Timespec
	_ = unix.ClockGettime(awakeOrAsleep, &t) // fails only for a clock that does not exist
	return t.Nano() / 1e6
}
