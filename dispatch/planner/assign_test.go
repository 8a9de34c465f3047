package planner

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// cheapest tries every way to give each row a column.
func cheapest(rows [][]edge, taken uint) float64 {
	if len(rows) == 0 {
		return 0
	}
	best := never
	for _, e := range rows[0] {
		if taken&(1<<e.column) == 0 {
			best = min(best, e.cost+cheapest(rows[1:], taken|1<<e.column))
		}
	}
	return best
}

func TestTheSolverAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			columns := rapid.IntRange(1, 7).Draw(t, "columns")
			costs := rapid.OneOf(rapid.Float64Range(-50, 50), rapid.SampledFrom([]float64{0, 1, 2}))
			edges := rapid.Custom(func(t *rapid.T) edge {
				return edge{rapid.IntRange(0, columns-1).Draw(t, "column"), costs.Draw(t, "cost")}
			})
			rows := rapid.SliceOfN(rapid.SliceOfDistinct(edges, func(e edge) int { return e.column }), 0, 7).Draw(t, "rows")

			var matched [][]edge
			total, taken := 0.0, map[int]bool{}
			for row, column := range assign(rows, columns) {
				if column < 0 {
					if cheapest(append(slices.Clone(matched), rows[row]), 0) < never {
						t.Fatalf("row %d could have had a column", row)
					}
					continue
				}
				i := slices.IndexFunc(rows[row], func(e edge) bool { return e.column == column })
				if i < 0 || taken[column] {
					t.Fatalf("row %d may not have column %d", row, column)
				}
				total, taken[column], matched = total+rows[row][i].cost, true, append(matched, rows[row])
			}
			if best := cheapest(matched, 0); math.Abs(total-best) > 1e-6 {
				t.Fatalf("the total is %v, and could be %v", total, best)
			}
		}
	})
}

func TestTheTreeFindsTheNearestAndItsCellsHoldEverything(t *testing.T) {
	points := rapid.Custom(func(t *rapid.T) Point {
		return Point{float64(rapid.IntRange(0, 30).Draw(t, "x")), float64(rapid.IntRange(0, 30).Draw(t, "y"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		all, p, k := rapid.SliceOfN(points, 0, 150).Draw(t, "all"), points.Draw(t, "p"), rapid.IntRange(1, 12).Draw(t, "k")
		tree := newTree(all, func(p Point) Point { return p })
		slices.SortFunc(all, func(a, b Point) int { return cmp.Compare(p.Distance(a), p.Distance(b)) })
		hits := tree.best(p, k, never, func(_ Point, metres float64) float64 { return metres })
		if !slices.EqualFunc(hits, all[:min(k, len(all))], func(h hit[Point], q Point) bool { return p.Distance(h.item) == p.Distance(q) }) {
			t.Fatalf("it found %v", hits)
		}
		if !slices.Equal(slices.Concat(tree.cells(k)...), tree) {
			t.Fatal("the cells differ from the tree")
		}
	})
}
