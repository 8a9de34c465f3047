package sim

import "testing"

func TestRidersKeepToTheStreetsAndArriveEvenIfSentElsewhereMidBlock(t *testing.T) {
	s := streetsFor(50)
	for range 200 {
		at, goal := s.anyCorner().towards(s.anyCorner(), 130), s.anyCorner()
		for steps := 0; at != goal; steps++ {
			if at = at.towards(goal, 7); at.north%block != 0 && at.west%block != 0 {
				t.Fatalf("%v is inside a block", at)
			}
			if steps*7 > 2*int(s)*block {
				t.Fatalf("still at %v, on the way to %v", at, goal)
			}
		}
	}
}
