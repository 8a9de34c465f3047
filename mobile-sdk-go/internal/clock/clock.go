// Package clock turns the times of a phone, whose clock may be wrong and may be set at any moment, into the server's.
//
// It takes two steps. Steady time is the phone's clock as it would read had nobody set it since this process began.
// The server's time is steady time plus an offset, which is unknown until the server has been heard.
package clock

import (
	"sync"
	"time"
)

const (
	tolerance   = 2000 // ms by which a clock may be wrong and be left alone
	smallestSet = 1000 // ms; less is noise in reading two clocks
)

// A Clock is safe for concurrent use. All its times are milliseconds.
type Clock struct {
	wall, uptime func() int64

	mu     sync.Mutex
	boot   int64 // wall minus uptime, when the process began
	set    int64 // how far the wall clock has been set forward since
	offset int64
}

// New reads the phone's clocks.
func New() *Clock { return Over(func() int64 { return time.Now().UnixMilli() }, uptime) }

// Over reads other clocks.
func Over(wall, uptime func() int64) *Clock {
	return &Clock{wall: wall, uptime: uptime, boot: wall() - uptime()}
}

// Steady turns a recent time by the phone's clock into steady time. 0 means now.
func (c *Clock) Steady(phone int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.wall()
	if set := now - c.uptime() - c.boot; max(set-c.set, c.set-set) > smallestSet {
		c.set = set
	}
	if phone == 0 {
		phone = now
	}
	return phone - c.set
}

// Set is how far the phone's clock was ahead of steady time, when it was last read.
func (c *Clock) Set() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.set
}

// Learn takes a time that the server read between two steady times, and returns the offset. It prefers no correction,
// and then the one in use, so that a slow answer never disturbs a clock that is right.
func (c *Clock) Learn(server, asked, answered int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	fits := func(offset int64) bool {
		return asked+offset-tolerance <= server && server <= answered+offset+tolerance
	}
	switch {
	case fits(c.set):
		c.offset = c.set
	case !fits(c.offset):
		c.offset = server - (asked+answered)/2
	}
	return c.offset
}

// Server is the server's time now, as far as it is known.
func (c *Clock) Server() int64 {
	now := c.Steady(0)
	c.mu.Lock()
	defer c.mu.Unlock()
	return now + c.offset
}
