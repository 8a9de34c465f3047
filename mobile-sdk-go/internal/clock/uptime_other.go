//go:build !linux && !darwin

package clock

import "time"

var started = time.Now()

func uptime() int64 { return time.Since(started).Milliseconds() }
