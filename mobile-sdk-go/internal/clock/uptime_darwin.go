package clock

import "golang.org/x/sys/unix"

const awakeOrAsleep = unix.CLOCK_MONOTONIC
