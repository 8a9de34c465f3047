package clock

import "testing"

func TestTimesComeOutAsTheServersWhateverThePhonesClockDoes(t *testing.T) {
	const hour = 3_600_000
	truth, wrong := int64(1_800_000_000_000), int64(-5*hour)
	c := Over(func() int64 { return truth + wrong }, func() int64 { return truth - 1_700_000_000_000 })
	learn := func(there, back int64) int64 {
		asked, read := c.Steady(0), truth+there
		truth += there + back
		return c.Learn(read, asked, c.Steady(0))
	}
	first, firstTruth := c.Steady(truth+wrong-300), truth-300
	truth, wrong = truth+hour, 24*hour // it is set, still wrongly, before the server was ever heard
	second, secondTruth := c.Steady(0), truth
	offset := learn(50, 50)
	if first+offset != firstTruth || second+offset != secondTruth {
		t.Errorf("earlier times are out by %d and %d", first+offset-firstTruth, second+offset-secondTruth)
	}
	if again := learn(10, 9000); again != offset {
		t.Errorf("a slow answer moved the offset by %d", again-offset)
	}
	wrong = 700 // it is set nearly right
	if c.Server() != truth {
		t.Errorf("after the clock was set, the time is out by %d", c.Server()-truth)
	}
	if offset := learn(9000, 10); c.Steady(truth+wrong)+offset != truth+wrong {
		t.Error("a clock that is nearly right was corrected")
	}
}

func TestARealClockThatNobodySetsIsSteady(t *testing.T) {
	if got := New().Steady(42); got != 42 {
		t.Errorf("42 became %d", got)
	}
}
