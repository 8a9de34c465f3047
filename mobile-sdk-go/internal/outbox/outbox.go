// Package outbox keeps a rider's fixes and taps on disk until the server has acknowledged them.
package outbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Limits. The fixes are over four days of riding without a break, at one every 4 s, and take about 10 MB of disk.
const (
	MaxFixes = 100_000
	MaxTaps  = 1000
)

// Errors that the app's user may be shown.
var (
	ErrClosed = errors.New("the rider is closed")
	ErrFull   = errors.New("the outbox is full")
)

// A Stamp says when a fix or tap was made. The server knows a repeat by its time, so a time that may have been sent
// never changes again.
type Stamp struct {
	Seq       int64 `json:"n"` // rises with each
	Time      int64 `json:"t"`
	Unsettled bool  `json:"u,omitempty"` // Time is still the phone's, because the server's was not yet known
}

// A Fix is in the units of tiffinpb.
type Fix struct {
	Stamp
	Lat     int32  `json:"y"`
	Lon     int32  `json:"x"`
	Acc     uint32 `json:"a,omitempty"`
	Speed   uint32 `json:"s,omitempty"`
	Bearing uint32 `json:"b,omitempty"`
}

// A Tap is something the rider did: an order's event, or a change of shift.
type Tap struct {
	Stamp
	ID    string `json:"id"`
	Type  string `json:"type"`
	Order string `json:"order,omitempty"`
}

// An Outbox is safe for concurrent use.
type Outbox struct {
	trouble func(error)

	mu      sync.Mutex
	file    *file // nil once closed
	fixes   []Fix // by Seq
	taps    []Tap // by Seq
	seq     int64
	offset  *int64 // from the phone's time to the server's, once known
	set     int64  // how far the phone's clock has been set forward from that of the unsettled times
	changed chan struct{}
}

// Open takes over the outbox at path, or starts one. trouble hears of a failing disk, which does not stop the outbox
// from working in memory, and of anything lost. It must not block.
func Open(path string, trouble func(error)) (o *Outbox, err error) {
	o = &Outbox{trouble: trouble, changed: make(chan struct{})}
	if o.file, err = openFile(path, o.apply, trouble); err != nil {
		return nil, err
	}
	o.eachUnsettled(func(s *Stamp) { s.Time += o.set }) // this run knows only the clock as it is now
	o.set = 0
	return o, nil
}

// AddFix queues a fix. A full outbox gives up its oldest, which matter least.
func (o *Outbox) AddFix(f Fix) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file == nil {
		return ErrClosed
	}
	if len(o.fixes) >= MaxFixes {
		const dropped = MaxFixes / 100
		o.commit(record{FixesDone: &[2]int64{0, o.fixes[dropped-1].Seq}})
		o.trouble(fmt.Errorf("%w: the oldest %d of its %d fixes were dropped", ErrFull, dropped, MaxFixes))
	}
	o.stamp(&f.Stamp)
	o.commit(record{Fix: &f})
	return nil
}

// AddTap queues a tap.
func (o *Outbox) AddTap(t Tap) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.file == nil:
		return ErrClosed
	case len(o.taps) >= MaxTaps:
		return fmt.Errorf("%w: %d taps are waiting to be sent", ErrFull, MaxTaps)
	}
	o.stamp(&t.Stamp)
	o.commit(record{Tap: &t})
	return nil
}

func (o *Outbox) stamp(s *Stamp) {
	if s.Seq = o.seq + 1; o.offset != nil {
		s.settle(*o.offset)
	}
}

func (s *Stamp) settle(offset int64) {
	if s.Unsettled {
		s.Time, s.Unsettled = s.Time+offset, false
	}
}

func (o *Outbox) eachUnsettled(change func(*Stamp)) {
	for i := range o.fixes {
		if s := &o.fixes[i].Stamp; s.Unsettled {
			change(s)
		}
	}
	for i := range o.taps {
		if s := &o.taps[i].Stamp; s.Unsettled {
			change(s)
		}
	}
}

// ClockSet notes how far the phone's clock has been set forward since Open, in case this run never hears the server.
func (o *Outbox) ClockSet(by int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.offset == nil && by != o.set {
		o.commit(record{ClockSet: &by})
	}
}

// Settle corrects the unsettled times, and those to come. It must be called before anything is sent.
func (o *Outbox) Settle(offset int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.offset == nil && len(o.fixes)+len(o.taps) > 0 {
		o.commit(record{Settle: &offset})
	}
	o.offset = &offset
}

// FixesDone removes a run of fixes that Newest or Oldest returned.
func (o *Outbox) FixesDone(sent []Fix) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.commit(record{FixesDone: &[2]int64{sent[0].Seq, sent[len(sent)-1].Seq}})
}

// TapDone removes a tap.
func (o *Outbox) TapDone(t Tap) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.commit(record{TapDone: t.Seq})
}

func (o *Outbox) commit(r record) {
	if o.file == nil {
		return
	}
	o.apply(r)
	o.file.write(r, len(o.fixes)+len(o.taps), o.records)
	close(o.changed)
	o.changed = make(chan struct{})
}

// after is the index of the first fix with a Seq above seq.
func (o *Outbox) after(seq int64) int {
	i, _ := slices.BinarySearchFunc(o.fixes, seq+1, func(f Fix, seq int64) int { return cmp.Compare(f.Seq, seq) })
	return i
}

// Newest returns the last n fixes with a Seq above seq.
func (o *Outbox) Newest(n int, seq int64) []Fix {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.fixes[max(o.after(seq), len(o.fixes)-n):])
}

// Oldest returns the first n fixes with a Seq of at most seq.
func (o *Outbox) Oldest(n int, seq int64) []Fix {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.fixes[:min(o.after(seq), n)])
}

// Taps returns the waiting taps, first to last.
func (o *Outbox) Taps() []Tap {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.taps)
}

// Len counts the fixes and taps.
func (o *Outbox) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.fixes) + len(o.taps)
}

// Changed is closed by the next change. Take it before looking at the outbox.
func (o *Outbox) Changed() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.changed
}

// Close keeps what is waiting for the next Open.
func (o *Outbox) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil {
		o.file.close(o.records)
		o.file = nil
	}
}
