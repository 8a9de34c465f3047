package wire

import (
	"strings"
	"testing"
)

func TestStopsGoABagAtATime(t *testing.T) {
	here, there := Place{Lat: 1}, Place{Lat: 2}
	for want, carried := range map[string][]Order{
		"+b +a -b -a": {{ID: "a", Trip: "t", Stop: 2}, {ID: "b", Trip: "t", Stop: 1, AssignedAt: 9}},
		"+b -b -a":    {{ID: "a", Trip: "t", Stop: 2, State: PickedUp}, {ID: "b", Trip: "t", Stop: 1}}, // at the counter
		"-b +a -a":    {{ID: "a", Trip: "next", Stop: 1}, {ID: "b", Trip: "t", Stop: 1, State: PickedUp}},
		"-d +a +c -a -c +b -b": { // by hand
			{ID: "a", Pickup: here}, {ID: "b", Pickup: there}, {ID: "c", Pickup: here}, {ID: "d", Pickup: here, State: PickedUp},
		},
	} {
		var got []string
		for _, s := range Stops(carried) {
			got = append(got, map[End]string{AtPickup: "+", AtDropoff: "-"}[s.Type]+s.Order)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, not %s", got, want)
		}
	}
}
