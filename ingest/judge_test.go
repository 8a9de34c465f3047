package ingest

import (
	"encoding/json"
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tiffin/internal/live"
	"tiffin/internal/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // every run tries the same cases, unless the command line says otherwise
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

// north is a fix so many metres up one street, so many seconds into the last hour.
func north(second int, metres float64, acc float32) wire.Fix {
	return wire.Fix{
		TS: now - 3_600_000 + int64(second)*1000, Lat: 17.72 + metres/wire.MetresPerDegree, Lon: 83.3,
		Acc: acc, Speed: wire.Unknown, Bearing: wire.Unknown,
	}
}

// anyFixes lie in the first minute, and are as wild as valid fixes can be.
var anyFixes = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) wire.Fix {
	scale := rapid.SampledFrom([]float64{300, 3000, 3e6}).Draw(t, "scale")
	acc := rapid.SampledFrom([]float32{wire.Unknown, 0, 8, 65, coarsest, 2200}).Draw(t, "acc")
	return north(rapid.IntRange(0, 59).Draw(t, "second"), scale*float64(rapid.IntRange(-10, 10).Draw(t, "tenths"))/10, acc)
}), 0, 30)

// ride draws n honest fixes from the second minute on: each is off by no more than its accuracy.
func ride(t *rapid.T, n int) (fixes []wire.Fix) {
	second, metres := 59, 0.0
	for range n {
		seconds, acc := rapid.IntRange(1, 10).Draw(t, "seconds"), rapid.Float64Range(1, coarsest).Draw(t, "acc")
		second, metres = second+seconds, metres+float64(seconds)*rapid.Float64Range(-40, 40).Draw(t, "speed")
		fixes = append(fixes, north(second, metres+acc*rapid.Float64Range(-1, 1).Draw(t, "error"), float32(acc)))
	}
	return fixes
}

// judgeAll returns the verdicts' names, with a space between them.
func (t *trail) judgeAll(fixes ...wire.Fix) string {
	var names []string
	for _, f := range fixes {
		e, repeat := t.judge(f)
		if repeat {
			e.Verdict = wire.Duplicate
		}
		names = append(names, e.Verdict.String())
	}
	return strings.Join(names, " ")
}

func TestVerdictsOnATrail(t *testing.T) {
	const far = 50_000
	for name, c := range map[string]struct {
		fixes []wire.Fix
		want  string
	}{
		"the limit is top speed plus both accuracies": {
			[]wire.Fix{north(0, 0, 10), north(10, 579, 20), north(20, 579+581, 10)}, "live live suspect",
		},
		"a fix without an accuracy gets some allowance": {
			[]wire.Fix{north(0, 0, wire.Unknown), north(1, 94, wire.Unknown), north(2, 94+96, wire.Unknown)}, "live live suspect",
		},
		"a vague fix is no stepping stone": {
			[]wire.Fix{north(0, 0, 5), north(1, 250, coarsest), north(2, 500, 5)}, "live live suspect",
		},
		"a coarse fix is no witness": {
			[]wire.Fix{north(0, far, coarsest+1), north(1, 0, 8)}, "suspect live",
		},
		"three that agree overrule the position": {
			[]wire.Fix{north(0, far, 8), north(1, 0, 8), north(2, 0, 8), north(3, 0, 8), north(4, 0, 8)}, "live suspect suspect live live",
		},
		"three that disagree do not": {
			[]wire.Fix{north(0, 0, 8), north(1, far, 8), north(2, -far, 8), north(3, 2*far, 8)}, "live suspect suspect suspect",
		},
		"nor does one that is sent three times": {
			[]wire.Fix{north(0, 0, 8), north(1, far, 8), north(1, far, 8), north(1, far, 8)}, "live suspect duplicate duplicate",
		},
		"nor do three with sound fixes between them": {
			[]wire.Fix{north(0, 0, 8), north(1, far, 8), north(2, 0, 8), north(3, far, 8), north(4, 0, 8), north(5, far, 8)},
			"live suspect live suspect live suspect",
		},
		"nor do they in a backlog": {
			[]wire.Fix{north(12, 0, 8), north(0, 0, 8), north(2, far, 8), north(4, 0, 8), north(6, far, 8), north(8, 0, 8), north(11, far, 8)},
			"live late suspect late suspect late suspect",
		},
		"a backlog recovers from a wrong first fix": {
			[]wire.Fix{north(3000, 0, 8), north(0, far, 8), north(1, 0, 8), north(2, 0, 8), north(3, 0, 8), north(4, 0, 8)},
			"live late suspect suspect late late",
		},
		"the date line is no jump": {
			[]wire.Fix{{TS: 1000, Lat: -17, Lon: 179.9999}, {TS: 2000, Lat: -17, Lon: -179.9999}}, "live live",
		},
	} {
		if got := new(trail).judgeAll(c.fixes...); got != c.want {
			t.Errorf("%s: %s, not %s", name, got, c.want)
		}
	}
}

func TestNothingThatCameBeforeLocksARiderOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tr trail
		tr.judgeAll(anyFixes.Draw(t, "before")...)
		got := tr.judgeAll(ride(t, 12)...)
		if strings.Count(got, "live") < 12-2*reanchorAt || strings.Contains(got, strings.Repeat("suspect ", reanchorAt)) {
			t.Fatal(got)
		}
	})
}

func TestABacklogSentMeanwhileLocksNoRiderOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tr trail
		tr.judge(north(59, 3e6, 8))
		var got string
		for _, f := range ride(t, reanchorAt) {
			tr.judgeAll(slices.DeleteFunc(anyFixes.Draw(t, "backlog"), func(old wire.Fix) bool { return old.TS == tr.live[0].TS })...)
			got = tr.judgeAll(f)
		}
		if got != "live" {
			t.Fatal(got)
		}
	})
}

func TestOneSpikeNeverMovesThePositionNorCostsAnotherFix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fixes, spike := ride(t, 12), rapid.IntRange(1, 11).Draw(t, "spike")
		fixes[spike].Lon += rapid.Float64Range(0.01, 90).Draw(t, "degrees")
		want := slices.Repeat([]string{"live"}, len(fixes))
		want[spike] = "suspect"
		if got := new(trail).judgeAll(fixes...); got != strings.Join(want, " ") {
			t.Fatal(got)
		}
	})
}

func TestAnHonestRideIsNeverSuspectInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if got := new(trail).judgeAll(rapid.Permutation(ride(t, 20)).Draw(t, "order")...); strings.Contains(got, "suspect") {
			t.Fatal(got)
		}
	})
}

func trackOnShift() *Track {
	t := New(nil, &live.Memory{}, nil, nil).add("r1")
	t.rider.Shifts = []wire.Shift{{Start: 1}}
	return t
}

func TestTheOrderWithinAMessageChangesNoVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, fixes := anyFixes.Draw(t, "before"), anyFixes.Draw(t, "message")
		slices.SortFunc(fixes, func(a, b wire.Fix) int { return int(a.TS - b.TS) })
		fixes = slices.CompactFunc(fixes, func(a, b wire.Fix) bool { return a.TS == b.TS }) // between repeats, order does decide
		judged := func(fixes []wire.Fix) []wire.Entry {
			track := trackOnShift()
			track.trail.judgeAll(before...)
			payload, _ := json.Marshal(append([]wire.Fix{}, fixes...))
			return track.TryJudge(Native, payload, now).Entries
		}
		inOrder, shuffled := judged(fixes), rapid.Permutation(fixes).Draw(t, "order")
		for i, e := range judged(shuffled) {
			if want := inOrder[slices.Index(fixes, shuffled[i])]; e != want {
				t.Fatalf("%+v, not %+v", e, want)
			}
		}
	})
}

// riding returns a function that decodes and judges the next message of a ride, which holds so many fixes.
func riding(t testing.TB, fixes int) func() {
	var (
		m       Message
		tr      trail
		payload []byte
		ts      int64 = now
	)
	return func() {
		payload = append(payload[:0], '[')
		for range fixes {
			ts += 4000
			payload = strconv.AppendInt(append(payload, `{"ts":`...), ts, 10)
			payload = append(payload, `,"lat":17.7254013,"lon":83.3012877,"acc":8,"speed":5.2,"bearing":90},`...)
		}
		payload[len(payload)-1] = ']'
		text := payload
		if fixes == 1 {
			text = text[1 : len(text)-1]
		}
		if m.Entries = m.Entries[:0]; Native(&m, text, ts) != 0 {
			t.Fatal("the message is unreadable")
		}
		for _, e := range m.Entries {
			if e, _ = tr.judge(e.Fix); e.Verdict != wire.Live {
				t.Fatal(e)
			}
		}
	}
}

func TestDecodingAndJudgingAllocateNothing(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	for _, fixes := range []int{1, 100} {
		if allocations := testing.AllocsPerRun(1000, riding(t, fixes)); allocations > 0 {
			t.Errorf("%v allocations for a message of %d", allocations, fixes)
		}
		if allocations := testing.AllocsPerRun(1000, decoding(t, packed(inColumns(fixes)))); allocations > 0 {
			t.Errorf("%v allocations for %d in protobuf", allocations, fixes)
		}
	}
}

func BenchmarkDecodeAndJudge(b *testing.B) {
	for _, fixes := range []int{1, 100} {
		b.Run("fixes="+strconv.Itoa(fixes), func(b *testing.B) {
			b.ReportAllocs()
			for next := riding(b, fixes); b.Loop(); {
				next()
			}
		})
	}
}
