//go:build unix

// Package cpu says how much processor time the process has used.
package cpu

import (
	"syscall"
	"time"
)

// Used counts all threads, and so garbage collection too.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on wrong arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
