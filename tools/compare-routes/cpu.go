//go:build linux

package main

import (
	"syscall"
	"time"
)

// cpuTime is what the whole process has used, garbage collection included.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on wrong arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
