package tiffin

// A rate is how often the server wants fixes. This file's functions run among the callbacks, and so see every change of
// shift that the app has made by the time it is told.
type rate struct {
	Interval int64 `json:"interval_ms"`
	Activity string
}

func (t *rate) onShift() bool { return t.Interval > 0 }

// tellRate holds back a rate that would undo a change of shift which the server has not yet answered.
func (r *Rider) tellRate(t *rate) {
	on := t.onShift()
	for _, tap := range r.outbox.Taps() {
		if tap.Order == "" {
			on = tap.Type == startShift
		}
	}
	if r.heldRate = t; on == t.onShift() {
		r.heldRate = nil
		r.listener.OnRate(t.Interval, t.Activity)
	}
}

// shiftAnswered lets a held rate go if it was right after all: the change was refused (and answer is nil), or had been
// overtaken. The server will not say it again.
func (r *Rider) shiftAnswered(answer []byte) {
	now := decode[struct {
		OnShift bool `json:"on_shift"`
	}](answer)
	if t := r.heldRate; t != nil && (answer == nil || now.OnShift == t.onShift()) {
		r.tellRate(t)
	}
}
