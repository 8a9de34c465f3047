package trace

import (
	"errors"
	"time"

	"tiffin/internal/wire"
)

// A schedule says what time each fix is given, and when it is sent.
type schedule struct {
	first, last int64 // the ride's times in the file
	moved       int64 // added to each
	speed       float64
}

// ride is the fixes around the middle one, up to a gap of a week. Phones give stray fixes from weeks ago, and one of
// those must not decide the others' times.
func (t *Trace) ride() (first, last int64) {
	from, to := len(t.Fixes)/2, len(t.Fixes)/2
	for from > 0 && t.Fixes[from].TS-t.Fixes[from-1].TS < wire.MaxAge {
		from--
	}
	for to < len(t.Fixes)-1 && t.Fixes[to+1].TS-t.Fixes[to].TS < wire.MaxAge {
		to++
	}
	return t.Fixes[from].TS, t.Fixes[to].TS
}

// oldest is a little short of what the server takes, which leaves time to send it.
const oldest = wire.MaxAge - int64(10*time.Minute/time.Millisecond)

// schedule keeps the file's times if the server will take them. Otherwise it moves them all, so that the last fix is
// sent at its own time, or in slow motion the first, since none may be sent before its time. It never squeezes them: a
// rider at ten times the speed would be suspect.
func (t *Trace) schedule(times string, speed float64, now int64) (schedule, error) {
	s := schedule{speed: speed}
	s.first, s.last = t.ride()
	if times == "keep" && t.Zoneless {
		return s, errors.New("the file's times name no time zone: give it with --zone, as in --zone Asia/Kolkata")
	}
	if times == "keep" || times == "auto" && speed == 0 && !t.Zoneless && s.first > now-oldest && s.last <= now+wire.MaxAhead {
		return s, nil
	}
	s.moved = now + min(s.due(s.last).Milliseconds(), s.last-s.first) - s.last
	return s, nil
}

// due is how long after the start a fix is sent.
func (s schedule) due(ts int64) time.Duration {
	if s.speed == 0 {
		return 0
	}
	return time.Duration(float64(min(max(ts, s.first), s.last)-s.first) / s.speed * float64(time.Millisecond))
}
