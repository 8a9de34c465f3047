package ingest

import (
	"slices"

	"tiffin/internal/wire"
)

const (
	coarsest   = 200 // metres of accuracy; wire.TooCoarse names this figure
	reanchorAt = 3   // so many fixes that agree with each other overrule the ones they contradict
	memory     = 4   // fixes of each kind
)

// A trail is the few recent fixes that a rider's next is judged by, each list in the order they came. Live fixes and
// backlog are kept apart, so that a flood of either can't push the other out.
type trail struct {
	live        []wire.Fix // the last is the rider's position
	late        []wire.Fix
	tooFast     []wire.Fix // newer than the position when they came
	tooFastLate []wire.Fix
	coarse      []wire.Fix
}

// position is nil if the rider has none.
func (t *trail) position() *wire.Fix {
	if len(t.live) == 0 {
		return nil
	}
	return &t.live[len(t.live)-1]
}

// judge gives a valid fix its verdict, and remembers it. For a repeat it returns the first copy, as that was judged.
func (t *trail) judge(f wire.Fix) (e wire.Entry, repeat bool) {
	if first, ok := t.recall(f.TS); ok {
		return first, true
	}
	e.Fix = f
	switch newest := t.position() == nil || f.TS > t.position().TS; {
	case f.Acc > coarsest:
		e.Result = tooCoarse
		remember(&t.coarse, f)
	case newest && t.admitLive(f):
		e.Verdict = wire.Live
		remember(&t.live, f)
	case !newest && t.admitLate(f):
		e.Verdict = wire.Late
		remember(&t.late, f)
	case newest:
		e.Result = tooFast
		remember(&t.tooFast, f)
	default:
		e.Result = tooFast
		remember(&t.tooFastLate, f)
	}
	return e, false
}

var (
	tooFast   = wire.Result{Verdict: wire.Suspect, Reason: wire.TooFast}
	tooCoarse = wire.Result{Verdict: wire.Suspect, Reason: wire.TooCoarse}
)

func (t *trail) recall(ts int64) (wire.Entry, bool) {
	results := [...]wire.Result{{Verdict: wire.Live}, {Verdict: wire.Late}, tooFast, tooFast, tooCoarse}
	for kind, fixes := range [...][]wire.Fix{t.live, t.late, t.tooFast, t.tooFastLate, t.coarse} {
		for i := range fixes {
			if fixes[i].TS == ts {
				return wire.Entry{Fix: fixes[i], Result: results[kind]}, true
			}
		}
	}
	return wire.Entry{}, false
}

func remember(fixes *[]wire.Fix, f wire.Fix) {
	if *fixes == nil {
		*fixes = make([]wire.Fix, 0, memory)
	} else if len(*fixes) == memory {
		*fixes = (*fixes)[:copy(*fixes, (*fixes)[1:])]
	}
	*fixes = append(*fixes, f)
}

// admitLive checks f against every recent position, not just the last, so that a vague fix can't be the stepping
// stone for a jump. If they are overruled, the rider re-anchors: the trail starts again from f.
func (t *trail) admitLive(f wire.Fix) bool {
	for _, witness := range slices.Backward(t.live) {
		if wire.Agree(witness, f) {
			continue
		}
		if !t.overrules(f, witness, t.tooFast) {
			return false
		}
		t.live = t.live[:0]
		break
	}
	return true
}

// admitLate checks f against the sound fix that is nearest to it in time.
func (t *trail) admitLate(f wire.Fix) bool {
	witness := t.live[0]
	for _, fixes := range [...][]wire.Fix{t.live, t.late} {
		for _, other := range fixes {
			if wire.Apart(other, f) < wire.Apart(witness, f) {
				witness = other
			}
		}
	}
	return wire.Agree(witness, f) || t.overrules(f, witness, t.tooFastLate)
}

// overrules reports whether enough of the suspects side with f against the witness. One that a sound fix parts from f
// does not count, so every fix that confirms a rider's position starts the count again.
func (t *trail) overrules(f, witness wire.Fix, suspects []wire.Fix) bool {
	allies := 1
	for _, other := range suspects {
		between := func(sound wire.Fix) bool { return (sound.TS > other.TS) != (sound.TS > f.TS) }
		parted := slices.ContainsFunc(t.live, between) || slices.ContainsFunc(t.late, between)
		if !parted && wire.Agree(other, f) && !wire.Agree(other, witness) {
			allies++
		}
	}
	return allies >= reanchorAt
}
