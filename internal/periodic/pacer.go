package periodic

import (
	"runtime"
	"time"
)

// A Pacer makes one goroutine's long computation give way to a gateway that shares its core. Its zero value is ready.
type Pacer struct {
	steps int
	since time.Time
}

// Step counts a piece of work that takes well under a microsecond.
func (p *Pacer) Step() {
	if p.steps++; p.steps%256 == 0 {
		p.Rest()
	}
}

// Rest gives way if it is time to, and for longer the more the others had to do meanwhile: beside a gateway at its
// limit, the work gets about a twentieth of the core. It sleeps even if they had nothing, because after runtime.Gosched
// the scheduler comes straight back, without having polled the network.
func (p *Pacer) Rest() {
	if now := time.Now(); p.since.IsZero() {
		p.since = now
	} else if now.Sub(p.since) > time.Millisecond {
		runtime.Gosched()
		time.Sleep(min(50*time.Microsecond+20*time.Since(now), 15*time.Millisecond))
		p.since = time.Now()
	}
}
