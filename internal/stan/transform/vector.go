package transform

import (
	"math"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
)

func ordered(positive bool) Transform {
	t := Transform{Free: func(rows, _ int) int { return rows }, Range: graph.Number}
	first := 1 // the index of the first element that is a step up from the last
	if positive {
		t.Range, first = graph.NonNegative, 0
	}
	t.Constrain = func(b *builder, free []number, rows, _ int) ([]number, number) {
		x, last := make([]number, rows), graph.Zero
		for i, u := range free {
			if i >= first {
				u = b.Add(last, b.Exp(u))
			}
			x[i], last = u, u
		}
		return x, b.Sum(free[min(first, rows):])
	}
	t.Unconstrain = func(b *builder, x []number, rows, _ int) []number {
		free, last := make([]number, rows), graph.Zero
		for i := range x {
			free[i] = x[i]
			if i >= first {
				free[i] = b.Log(b.Sub(x[i], last))
			}
			last = x[i]
		}
		return free
	}
	t.Check = func(b *builder, x []number, _, _ int, name string) {
		if positive && len(x) > 0 {
			b.Check(x[0], graph.NonNegative, name, "the first element")
		}
		for i := 1; i < len(x); i++ {
			b.Require(b.Less(x[i-1], x[i]), name, "the elements must be in increasing order")
		}
	}
	return t
}

func near(centre float64, text string) graph.Domain {
	return graph.Domain{Min: centre - linalg.Tolerance, Max: centre + linalg.Tolerance, Text: text}
}

var unitVector = Transform{
	Range: correlation,
	Free:  func(rows, _ int) int { return rows },
	Constrain: func(b *builder, free []number, _, _ int) ([]number, number) {
		squares := b.Dot(free, free)
		b.Check(squares, graph.PositiveFinite, "unit_vector", "the length")
		scale := b.Inv(b.Sqrt(squares))
		return lists.Map(free, func(u number) number { return b.Mul(u, scale) }), b.Scale(-0.5, squares)
	},
	Unconstrain: func(_ *builder, x []number, _, _ int) []number { return x },
	Check: func(b *builder, x []number, _, _ int, name string) {
		b.Check(b.Dot(x, x), near(1, "1"), name, "the sum of squares")
	},
}

// helmert returns the n+1 numbers with sum 0 whose coordinates in the
// orthonormal Helmert basis are the n of free.
func helmert(b *builder, free []number) []number {
	x, tail := make([]number, len(free)+1), graph.Zero
	for i := len(free); i > 0; i-- {
		n := float64(i)
		unit := 1 / math.Sqrt(n*(n+1))
		x[i] = b.Add(tail, b.Scale(-n*unit, free[i-1]))
		tail = b.Add(tail, b.Scale(unit, free[i-1]))
	}
	x[0] = tail
	return x
}

// unhelmert projects x on the Helmert basis, which ignores its mean.
func unhelmert(b *builder, x []number) []number {
	free, head := make([]number, len(x)-1), graph.Zero
	for i := range free {
		n := float64(i + 1)
		head = b.Add(head, x[i])
		free[i] = b.Scale(1/math.Sqrt(n*(n+1)), b.Sub(head, b.Scale(n, x[i+1])))
	}
	return free
}

// byRows applies f to each of the rows of a and joins the results.
func byRows(a []number, rows int, f func(row []number) []number) (out []number) {
	for i := range rows {
		size := len(a) / rows
		out = append(out, f(a[i*size:(i+1)*size])...)
	}
	return out
}

func checkSums(b *builder, a []number, rows int, want graph.Domain, name, subject string) {
	byRows(a, rows, func(row []number) []number {
		b.Check(b.Sum(row), want, name, subject)
		return nil
	})
}

var sumToZeroVector = Transform{
	Range:       graph.Number,
	Free:        func(rows, _ int) int { return rows - 1 },
	Constrain:   func(b *builder, free []number, _, _ int) ([]number, number) { return helmert(b, free), graph.Zero },
	Unconstrain: func(b *builder, x []number, _, _ int) []number { return unhelmert(b, x) },
	Check:       func(b *builder, x []number, _, _ int, name string) { checkSums(b, x, 1, near(0, "0"), name, "the sum") },
}

// sumToZeroMatrix applies the Helmert basis on both sides. Stan's matrix form
// takes each basis vector's large entry first and its small ones last, which
// is the vector form on rotated coordinates; see matrixBasis.
var sumToZeroMatrix = Transform{
	Range: graph.Number,
	Free: func(rows, columns int) int {
		if rows < 1 || columns < 1 {
			return -1
		}
		return (rows - 1) * (columns - 1)
	},
	Constrain: func(b *builder, free []number, rows, columns int) ([]number, number) {
		expand := func(line []number) []number { return matrixBasis(b, line) }
		tall := linalg.Transpose(byRows(free, columns-1, expand), columns-1, rows)
		return byRows(tall, rows, expand), graph.Zero
	},
	Unconstrain: func(b *builder, x []number, rows, columns int) []number {
		project := func(line []number) []number { return matrixCoordinates(b, line) }
		return byRows(linalg.Transpose(byRows(x, rows, project), rows, columns-1), columns-1, project)
	},
	Check: func(b *builder, x []number, rows, columns int, name string) {
		checkSums(b, x, rows, near(0, "0"), name, "the sum of each row")
		checkSums(b, linalg.Transpose(x, rows, columns), columns, near(0, "0"), name, "the sum of each column")
	},
}

// matrixBasis is helmert negated, with the first element moved to the end.
func matrixBasis(b *builder, free []number) []number {
	x := lists.Map(helmert(b, free), b.Neg)
	return append(x[1:], x[0])
}

func matrixCoordinates(b *builder, x []number) []number {
	last := len(x) - 1
	return lists.Map(unhelmert(b, append([]number{x[last]}, x[:last]...)), b.Neg)
}

// simplexes returns count simplexes, end to end, each the softmax of a vector
// that sums to zero (the inverse isometric log-ratio transform).
func simplexes(b *builder, free []number, count int) (x []number, logJacobian number) {
	var terms []number
	x = byRows(free, count, func(u []number) []number {
		shift, weights := b.ShiftedExp(helmert(b, u))
		total, n := b.Sum(weights), float64(len(weights))
		terms = append(terms, b.Shift(b.Scale(-n, b.Add(shift, b.Log(total))), 0.5*math.Log(n)))
		return lists.Map(weights, func(w number) number { return b.Div(w, total) })
	})
	return x, b.Sum(terms)
}

func freeSimplexes(b *builder, x []number, count int) []number {
	return byRows(x, count, func(p []number) []number { return unhelmert(b, lists.Map(p, b.Log)) })
}

// CheckSimplexes fails the evaluation unless x is count simplexes, end to end.
func CheckSimplexes(b *builder, x []number, count int, name string) {
	byRows(x, count, func(p []number) []number {
		linalg.CheckSimplex(b, p, name)
		return nil
	})
}

var columnStochastic = Transform{
	Range: graph.Probability,
	Free:  func(rows, columns int) int { return (rows - 1) * columns },
	Constrain: func(b *builder, free []number, rows, columns int) ([]number, number) {
		x, logJacobian := simplexes(b, free, columns)
		return linalg.Transpose(x, columns, rows), logJacobian
	},
	Unconstrain: func(b *builder, x []number, rows, columns int) []number {
		return freeSimplexes(b, linalg.Transpose(x, rows, columns), columns)
	},
	Check: func(b *builder, x []number, rows, columns int, name string) {
		CheckSimplexes(b, linalg.Transpose(x, rows, columns), columns, name)
	},
}

var rowStochastic = Transform{
	Range: graph.Probability,
	Free:  func(rows, columns int) int { return rows * (columns - 1) },
	Constrain: func(b *builder, free []number, rows, columns int) ([]number, number) {
		return simplexes(b, linalg.Transpose(free, columns-1, rows), rows)
	},
	Unconstrain: func(b *builder, x []number, rows, columns int) []number {
		return linalg.Transpose(freeSimplexes(b, x, rows), rows, columns-1)
	},
	Check: func(b *builder, x []number, rows, _ int, name string) { CheckSimplexes(b, x, rows, name) },
}
