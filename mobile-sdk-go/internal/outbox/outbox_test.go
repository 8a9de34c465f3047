package outbox

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type box struct {
	*Outbox
	path     string
	troubles []error
}

// holding opens an outbox whose file has these bytes.
func holding(t testing.TB, text []byte) *box {
	b := &box{path: filepath.Join(t.TempDir(), "outbox")}
	must(t, os.WriteFile(b.path, text, 0o600))
	var err error
	b.Outbox, err = Open(b.path, func(err error) { b.troubles = append(b.troubles, err) })
	must(t, err)
	t.Cleanup(b.Close)
	return b
}

// bytes is what a process that was killed now would leave.
func (b *box) bytes(t testing.TB) []byte {
	text, err := os.ReadFile(b.path)
	must(t, err)
	return text
}

// inMemory reads a file as Open does, and writes none.
func inMemory(text []byte) *Outbox {
	o := new(Outbox)
	_, _ = replay(text, o.apply)
	return o
}

func content(o *Outbox) string { return fmt.Sprint(o.fixes, o.taps) }

func TestAfterAKillAtAnyByteTheOutboxIsAsItWasBeforeOrAfterTheWrite(t *testing.T) {
	b, random := holding(t, nil), rand.New(rand.NewPCG(1, 2))
	for i := range int64(60) {
		before, size := content(b.Outbox), len(b.bytes(t))
		switch stamp, some := (Stamp{Time: i, Unsettled: true}), b.Oldest(1+random.IntN(3), math.MaxInt32); {
		case i == 30:
			b.Settle(1000)
		case i%10 == 1:
			must(t, b.AddTap(Tap{Stamp: stamp, ID: "id", Type: "pickup", Order: "o\n1"}))
		case i%20 == 2:
			b.TapDone(b.Taps()[0])
		case i%7 == 6:
			b.FixesDone(some[random.IntN(len(some)):])
		default:
			must(t, b.AddFix(Fix{Stamp: stamp, Lat: random.Int32(), Lon: -random.Int32(), Acc: 81}))
		}
		text := b.bytes(t)
		if got := content(inMemory(text)); got != content(b.Outbox) {
			t.Fatalf("step %d left %s, not %s", i, got, content(b.Outbox))
		}
		for cut := size; cut < len(text); cut += 1 + random.IntN(9) {
			if got := content(inMemory(append(text[:cut:cut], make([]byte, random.IntN(3))...))); got != before {
				t.Fatalf("step %d, cut at byte %d, left %s, not %s", i, cut-size, got, before)
			}
		}
	}
}

const format1 = `tiffin-outbox 1
c9640ae5 {"fix":{"n":1,"t":5,"u":true,"y":17720000,"x":83300000,"a":81,"s":53,"b":91}}
800a0324 {"tap":{"n":2,"t":6,"id":"A","type":"start_shift"}}
09dc7428 {"tap":{"n":3,"t":7,"u":true,"id":"B","type":"pickup","order":"o1"}}
e106f92c {"fix":{"n":4,"t":8,"y":1,"x":2}}
e545421e {"settle":100}
e00aadc4 {"tap_done":2}
62a4e07c {"fixes_done":[4,4]}`

func TestFormat1IsReadAndANewerOneIsLeftAlone(t *testing.T) {
	if got := content(holding(t, []byte(format1)).Outbox); got != "[{{1 105 false} 17720000 83300000 81 53 91}] [{{3 107 false} B pickup o1}]" {
		t.Errorf("it holds %s", got)
	}
	path, newer := filepath.Join(t.TempDir(), "outbox"), []byte("tiffin-outbox 12\nanything")
	must(t, os.WriteFile(path, newer, 0o600))
	_, err := Open(path, nil)
	if left, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "newer SDK") || !bytes.Equal(left, newer) {
		t.Errorf("got %v, and the file is %q", err, left)
	}
}

func TestDamageCostsOnlyItsOwnRecordAndIsReported(t *testing.T) {
	b := holding(t, []byte(strings.Replace(format1, "17720000", "17720001", 1)+"\n0123"))
	must(t, b.AddFix(Fix{Lat: 9}))
	if got := content(inMemory(b.bytes(t))); got != "[{{5 0 false} 9 0 0 0 0}] [{{3 107 false} B pickup o1}]" || !strings.HasPrefix(fmt.Sprint(b.troubles), "[2 damaged") {
		t.Errorf("it holds %s, and reported %v", got, b.troubles)
	}
}

func TestTheOutboxAndItsFileAreBounded(t *testing.T) {
	b := holding(t, nil)
	must(t, b.AddTap(Tap{}))
	for i := range int64(MaxFixes + 1) {
		must(t, b.AddFix(Fix{Time: i}))
	}
	if b.Len() != MaxFixes+2-1000 || b.fixes[0].Time != 1000 || len(b.troubles) != 1 || !errors.Is(b.troubles[0], ErrFull) {
		t.Errorf("it has %d from %+v, and reported %v", b.Len(), b.fixes[0], b.troubles)
	}
	b.FixesDone(b.Newest(MaxFixes, 0))
	for range 5000 {
		must(t, b.AddFix(Fix{}))
		b.FixesDone(b.Newest(1, 0))
	}
	if size := len(b.bytes(t)); size > 100<<10 || len(inMemory(b.bytes(t)).taps) != 1 {
		t.Errorf("with one tap waiting, the file has %d bytes", size)
	}
	b.taps = slices.Repeat(b.taps, MaxTaps)
	if err := b.AddTap(Tap{}); !errors.Is(err, ErrFull) {
		t.Errorf("one tap too many got %v", err)
	}
}

func TestAFailingDiskIsReportedOnceAndCaughtUpWith(t *testing.T) {
	b := holding(t, nil)
	must(t, os.MkdirAll(b.path+".new/in the way", 0o700))
	must(t, b.AddFix(Fix{}))
	must(t, b.AddTap(Tap{}))
	must(t, os.RemoveAll(b.path+".new"))
	must(t, b.AddTap(Tap{}))
	if saved := inMemory(b.bytes(t)).Len(); saved != 3 || len(b.troubles) != 1 {
		t.Errorf("%d are saved, and it reported %v", saved, b.troubles)
	}
}

func FuzzAnyFileReadsAsOneThatCanBeWrittenBack(f *testing.F) {
	f.Add([]byte(format1))
	f.Fuzz(func(t *testing.T, text []byte) {
		signed := []byte(head)
		for line := range bytes.Lines(text) { // with sums that fit, or the fuzzer would get no further
			_, body, _ := bytes.Cut(bytes.TrimSpace(line), []byte{' '})
			signed = append(signed, withSum(body)...)
		}
		inMemory(text)
		o, written := inMemory(signed), []byte(head)
		for r := range o.records {
			written = append(written, r.line()...)
		}
		if again := inMemory(written); content(again) != content(o) {
			t.Errorf("%s came back as %s", content(o), content(again))
		}
	})
}

func BenchmarkOpeningAFullOutbox(b *testing.B) {
	full := holding(b, nil)
	for i := range int64(MaxFixes) {
		must(b, full.AddFix(Fix{Stamp{Time: 1_800_000_000_000 + i}, 17_720_000, 83_300_000, 81, 53, 91}))
	}
	text := full.bytes(b)
	for b.Loop() {
		inMemory(text)
	}
	b.ReportMetric(float64(len(text))/1e6, "MB")
}
