package transform

import (
	"iter"
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
)

// belowDiagonal visits the strict lower triangle of an n × n matrix, row by row
// or column by column. Either way each row is visited from left to right.
func belowDiagonal(n int, byColumn bool) iter.Seq2[int, int] {
	return func(yield func(i, j int) bool) {
		for outer := range n {
			for inner := range n {
				if byColumn && inner > outer && !yield(inner, outer) || !byColumn && inner < outer && !yield(outer, inner) {
					return
				}
			}
		}
	}
}

// correlationFactor returns the Cholesky factor whose canonical partial
// correlations are tanh(free) (Lewandowski, Kurowicka and Joe 2009). The log
// Jacobian is the sum of weight(i, j)·log(1 - z²) over them.
func correlationFactor(b *builder, free []number, n int, byColumn bool, weight func(i, j int) float64) ([]number, number) {
	l := make([]number, n*n)
	for i := range n {
		l[i*n+i] = graph.One // the length that the row has left
	}
	var terms []number
	for i, j := range belowDiagonal(n, byColumn) {
		z := b.Tanh(free[len(terms)])
		rest := b.Sub(graph.One, b.Square(z))
		l[i*n+j], l[i*n+i] = b.Mul(z, l[i*n+i]), b.Mul(b.Sqrt(rest), l[i*n+i])
		terms = append(terms, b.Scale(weight(i, j), b.Log(rest)))
	}
	return l, b.Sum(terms)
}

func partialCorrelations(b *builder, l []number, n int, byColumn bool) (free []number) {
	for i, j := range belowDiagonal(n, byColumn) {
		rest := l[i*n+j : i*n+i+1]
		z := b.Div(l[i*n+j], b.Sqrt(b.Dot(rest, rest)))
		free = append(free, b.Scale(0.5, b.Sub(b.Log1p(z), b.Log1m(z))))
	}
	return free
}

// gram returns LLᵀ for a lower triangular L, exactly symmetric.
func gram(b *builder, l []number, n int) []number {
	a := make([]number, n*n)
	for i := range n {
		for j := range i + 1 {
			a[i*n+j] = b.Dot(l[i*n:i*n+j+1], l[j*n:j*n+j+1])
			a[j*n+i] = a[i*n+j]
		}
	}
	return a
}

func checkCovariance(b *builder, a []number, n, _ int, name string) {
	linalg.CheckSymmetric(b, a, n, name)
	linalg.Cholesky(b, a, n, name)
}

func pairs(n, _ int) int { return n * (n - 1) / 2 }

var choleskyCorr = Transform{
	Range: correlation,
	Free:  pairs,
	Constrain: func(b *builder, free []number, n, _ int) ([]number, number) {
		return correlationFactor(b, free, n, false, func(i, j int) float64 { return float64(i-j+1) / 2 })
	},
	Unconstrain: func(b *builder, l []number, n, _ int) []number { return partialCorrelations(b, l, n, false) },
	Check: func(b *builder, l []number, n, _ int, name string) {
		linalg.CheckLowerFactor(b, l, n, n, name)
		for i := range n {
			row := l[i*n : i*n+i+1]
			b.Check(b.Dot(row, row), near(1, "1"), name, "the sum of squares of each row")
		}
	},
}

var corrMatrix = Transform{
	Range: correlation,
	Free:  pairs,
	Constrain: func(b *builder, free []number, n, _ int) ([]number, number) {
		l, logJacobian := correlationFactor(b, free, n, true, func(_, j int) float64 { return float64(n-j) / 2 })
		a := gram(b, l, n)
		for i := range n {
			a[i*n+i] = graph.One // exactly, so that it shows as a constant
		}
		return a, logJacobian
	},
	Unconstrain: func(b *builder, a []number, n, _ int) []number {
		return partialCorrelations(b, linalg.Cholesky(b, a, n, "corr_matrix"), n, true)
	},
	Check: func(b *builder, a []number, n, _ int, name string) {
		for i := range n {
			b.Check(a[i*n+i], near(1, "1"), name, "the diagonal")
		}
		checkCovariance(b, a, n, n, name)
	},
}

func trapezoid(rows, columns int) int {
	if rows < columns {
		return -1
	}
	return columns*(columns+1)/2 + (rows-columns)*columns
}

// covarianceFactor fills a lower trapezoid row by row, with exp on the diagonal.
// It also returns the logarithms of that diagonal.
func covarianceFactor(b *builder, free []number, rows, columns int) (l, logDiagonal []number) {
	l = make([]number, rows*columns)
	for i := range rows {
		free = free[copy(l[i*columns:], free[:min(i+1, columns)]):]
		at := i*columns + i
		if i < columns {
			logDiagonal, l[at] = append(logDiagonal, l[at]), b.Exp(l[at])
		}
	}
	return l, logDiagonal
}

func freeFactor(b *builder, l []number, rows, columns int) (free []number) {
	for i := range rows {
		free = append(free, l[i*columns:i*columns+min(i, columns)]...)
		if i < columns {
			free = append(free, b.Log(l[i*columns+i]))
		}
	}
	return free
}

var choleskyCov = Transform{
	Range: graph.Number,
	Free:  trapezoid,
	Constrain: func(b *builder, free []number, rows, columns int) ([]number, number) {
		l, logDiagonal := covarianceFactor(b, free, rows, columns)
		return l, b.Sum(logDiagonal)
	},
	Unconstrain: freeFactor,
	Check:       linalg.CheckLowerFactor,
}

var covMatrix = Transform{
	Range: graph.Number,
	Free:  trapezoid,
	Constrain: func(b *builder, free []number, n, _ int) ([]number, number) {
		l, terms := covarianceFactor(b, free, n, n)
		for k := range terms {
			terms[k] = b.Scale(float64(n-k+1), terms[k])
		}
		return gram(b, l, n), b.Shift(b.Sum(terms), float64(n)*math.Ln2)
	},
	Unconstrain: func(b *builder, a []number, n, _ int) []number {
		return freeFactor(b, linalg.Cholesky(b, a, n, "cov_matrix"), n, n)
	},
	Check: checkCovariance,
}
