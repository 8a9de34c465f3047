package wire

import "math"

const (
	topSpeed   = 55 // m/s, just under 200 km/h
	assumedAcc = 20 // metres, for a fix that gives none
)

// Accuracy is how many metres the fix may be off by.
func (f Fix) Accuracy() float64 {
	if f.Acc == Unknown {
		return assumedAcc
	}
	return float64(f.Acc)
}

// Apart is the seconds between two fixes.
func Apart(a, b Fix) float64 { return math.Abs(float64(a.TS-b.TS)) / 1000 }

// Agree reports whether one rider can have been at both fixes, each being as far off as its accuracy admits.
func Agree(a, b Fix) bool {
	reach := topSpeed*Apart(a, b) + a.Accuracy() + b.Accuracy()
	atMost := (math.Abs(a.Lat-b.Lat) + math.Abs(a.Lon-b.Lon)) * MetresPerDegree // spares nearly every fix the trigonometry
	return atMost <= reach || a.MetresTo(b.Place) <= reach
}
