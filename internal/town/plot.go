package town

import (
	"math"
	"math/cmplx"
)

// A point is metres east and north on the plan, as a complex number's two parts. To multiply by a unit is to turn.
type point = complex128

func unit(p point) point { return p / complex(cmplx.Abs(p), 0) }

func scaled(p point, by float64) point { return p * complex(by, 0) }

// A line is endless. Its direction is a unit.
type line struct{ through, direction point }

// offset is how far p lies to the left.
func (l line) offset(p point) float64 { return imag((p - l.through) / l.direction) }

func (l line) shifted(left float64) line {
	return line{l.through + l.direction*complex(0, left), l.direction}
}

// A plot is a convex piece of land. Its corners run anticlockwise.
type plot []point

func (p plot) side(i int) (from, to point) { return p[i], p[(i+1)%len(p)] }

// cut returns the land on each side of a line, and the ends of the cut, if the line crosses the plot.
func (p plot) cut(l line) (left, right plot, ends []point) {
	for i := range p {
		from, to := p.side(i)
		a, b := l.offset(from), l.offset(to)
		if a > 0 {
			left = append(left, from)
		} else {
			right = append(right, from)
		}
		if a > 0 != (b > 0) {
			at := from + scaled(to-from, a/(a-b))
			left, right, ends = append(left, at), append(right, at), append(ends, at)
		}
	}
	return left, right, ends
}

// inset is what lies at least so far inside, which may be nothing.
func (p plot) inset(metres float64) plot {
	inner := p
	for i := range p {
		if from, to := p.side(i); cmplx.Abs(to-from) > 0.01 {
			inner, _, _ = inner.cut(line{from, unit(to - from)}.shifted(metres))
		}
	}
	return inner
}

func (p plot) area() (sum float64) {
	for i := range p {
		from, to := p.side(i)
		sum += imag(cmplx.Conj(from)*to) / 2
	}
	return sum
}

func (p plot) centre() (sum point) {
	for i := range p {
		from, to := p.side(i)
		sum += scaled(from+to, imag(cmplx.Conj(from)*to))
	}
	return scaled(sum, 1/(6*p.area()))
}

// front is the line of the longest side.
func (p plot) front() line {
	var start, longest point
	for i := range p {
		if from, to := p.side(i); cmplx.Abs(to-from) > cmplx.Abs(longest) {
			start, longest = from, to-from
		}
	}
	return line{start, unit(longest)}
}

// reach is the least and the greatest offset from a line.
func (p plot) reach(l line) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, corner := range p {
		low, high = min(low, l.offset(corner)), max(high, l.offset(corner))
	}
	return low, high
}

// blob is a rounded shape with a few bays, for a pond.
func blob(centre point, radius, phase float64) (outline []point) {
	for i := range 48 {
		angle := float64(i) * math.Pi / 24
		outline = append(outline, centre+cmplx.Rect(radius*(1+0.22*math.Sin(2*angle+phase)+0.12*math.Sin(3*angle+2*phase)+0.04*math.Sin(7*angle)), angle))
	}
	return outline
}
