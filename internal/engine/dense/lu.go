package dense

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// LU is a row-major square matrix that Factor replaces by its decomposition with partial pivoting.
type LU struct {
	vec.Matrix
	pivots []int // the row that changed places with each
}

// NewLU returns a matrix of order n.
func NewLU(n int) LU { return LU{vec.Rows(make([]float64, n*n), n), make([]int, n)} }

// Factor reports whether the matrix is invertible. It finishes either way.
func (f *LU) Factor() bool { return f.factorColumns(0, len(f.pivots)) }

// factorColumns halves its columns until they fit a block, so that nearly all the work is one
// matrix product, A₂₂ -= L₂₁·U₁₂ (Toledo 1997). A block is plain Gaussian elimination.
func (f *LU) factorColumns(from, to int) bool {
	n := len(f.pivots)
	if to-from > block {
		h := from + half(to-from)
		invertible := f.factorColumns(from, h)
		Solve(f.From(from, from), Lower|Unit, f.From(from, h), h-from, to-h)
		vec.Product(f.From(h, h), 1, -1, f.From(h, from), f.From(from, h), n-h, h-from, to-h)
		return f.factorColumns(h, to) && invertible
	}
	a, invertible := f.Data, true
	for j := from; j < to; j++ {
		best, size := j, math.Abs(a[j*n+j])
		for i := j + 1; i < n; i++ {
			v := math.Abs(a[i*n+j])
			if v > size {
				best, size = i, v
			}
		}
		f.pivots[j] = best
		if size == 0 {
			invertible = false
			continue
		}
		swapRows(a, n, j, best)
		pivot, top := a[j*n+j], a[j*n+j+1:j*n+to]
		byKernel := (n-j)*len(top) > 64
		for at := (j+1)*n + j; at < len(a); at += n {
			multiple := a[at] / pivot
			a[at] = multiple
			if !byKernel {
				row := a[at+1:][:len(top)]
				for k, v := range top {
					row[k] -= multiple * v
				}
			}
		}
		if byKernel {
			vec.Product(f.From(j+1, j+1), 1, -1, f.From(j+1, j), f.From(j, j+1), n-j-1, 1, len(top))
		}
	}
	return invertible
}

func swapRows(a []float64, columns, i, j int) {
	if i != j {
		x, y := a[i*columns:][:columns], a[j*columns:][:columns]
		for k := range x {
			x[k], y[k] = y[k], x[k]
		}
	}
}

// Solve replaces x, a vector or a row-major matrix, by the inverse times x.
func (f *LU) Solve(x []float64) {
	n, m := f.sizes(x)
	for i, j := range f.pivots {
		swapRows(x, m, i, j)
	}
	Solve(f.Matrix, Lower|Unit, vec.Rows(x, m), n, m)
	Solve(f.Matrix, Upper, vec.Rows(x, m), n, m)
}

// SolveTransposed is Solve for the transpose of the matrix.
func (f *LU) SolveTransposed(x []float64) {
	n, m := f.sizes(x)
	Solve(f.T(), Lower, vec.Rows(x, m), n, m)
	Solve(f.T(), Upper|Unit, vec.Rows(x, m), n, m)
	for i := n - 1; i >= 0; i-- {
		swapRows(x, m, i, f.pivots[i])
	}
}

func (f *LU) sizes(x []float64) (rows, columns int) {
	return len(f.pivots), len(x) / max(len(f.pivots), 1)
}

// Determinant returns the determinant, and the logarithm of its absolute value, which does not overflow.
func (f *LU) Determinant() (determinant, logAbs float64) {
	determinant = 1
	for i, j := range f.pivots {
		pivot := f.At(i, i)
		determinant, logAbs = determinant*pivot, logAbs+math.Log(math.Abs(pivot))
		if i != j {
			determinant = -determinant
		}
	}
	return determinant, logAbs
}
