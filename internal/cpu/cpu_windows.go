// Package cpu says how much processor time the process has used.
package cpu

import (
	"time"

	"golang.org/x/sys/windows"
)

// Used counts all threads, and so garbage collection too.
func Used() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // it fails only on another's handle
	ticks := (int64(kernel.HighDateTime)+int64(user.HighDateTime))<<32 + int64(kernel.LowDateTime) + int64(user.LowDateTime)
	return time.Duration(ticks * 100)
}
