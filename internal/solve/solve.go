// Package solve holds the numerical solvers behind Stan's higher-order
// functions: differential equations, roots and integrals, each with the
// derivatives of its result. A solver is reused for many inputs, by one goroutine.
package solve

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// Function fills out from in. Each solver states the layout of the two; matrices
// are row-major. An error at a trial point makes a solver back away, and is
// returned if it cannot.
type Function func(in, out []float64) error

// linear is a square matrix that factor replaces by its LU decomposition.
type linear struct {
	blas64.General
	pivots []int
}

func newLinear(n int) linear { return linear{general(make([]float64, n*n), n), make([]int, n)} }

func general(data []float64, rows int) blas64.General {
	columns := len(data) / max(rows, 1)
	return blas64.General{Rows: rows, Cols: columns, Stride: max(columns, 1), Data: data}
}

// factor reports whether the matrix is invertible.
func (l *linear) factor() bool { return lapack64.Getrf(l.General, l.pivots) }

// solve replaces the vector or matrix b by the inverse times b.
func (l *linear) solve(b []float64) {
	lapack64.Getrs(blas.NoTrans, l.General, general(b, l.Rows), l.pivots)
}

// carve returns zeroed slices of the given lengths.
func carve(lengths ...int) [][]float64 {
	parts := make([][]float64, len(lengths))
	for i, n := range lengths {
		parts[i] = make([]float64, n)
	}
	return parts
}
