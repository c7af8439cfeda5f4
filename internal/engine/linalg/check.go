package linalg

import "github.com/mixwell/mixwell/internal/engine/graph"

var nearOne = graph.Domain{Min: 1 - Tolerance, Max: 1 + Tolerance, Text: "1"}

// CheckSimplex fails the evaluation unless xs are non-negative and sum to 1.
func CheckSimplex(b *graph.Builder, xs []graph.Real, function string) {
	b.Check(b.Sum(xs), nearOne, function, "the sum of a simplex")
	for _, x := range xs {
		b.Check(x, graph.NonNegative, function, "each element of a simplex")
	}
}

// CheckLowerFactor fails the evaluation unless the matrix l is lower
// triangular with a positive diagonal.
func CheckLowerFactor(b *graph.Builder, l []graph.Real, rows, columns int, function string) {
	for i := range min(rows, columns) {
		b.Check(l[i*columns+i], graph.Positive, function, "the diagonal of a Cholesky factor")
		for _, x := range l[i*columns+i+1 : (i+1)*columns] {
			b.Check(x, graph.Domain{Text: "0"}, function, "a Cholesky factor above its diagonal")
		}
	}
}

// CheckUnitDiagonal fails the evaluation unless the n × n matrix a has ones on its diagonal.
func CheckUnitDiagonal(b *graph.Builder, a []graph.Real, n int, function string) {
	for i := range n {
		b.Check(a[i*n+i], nearOne, function, "the diagonal of a correlation matrix")
	}
}
