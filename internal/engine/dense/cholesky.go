package dense

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Cholesky replaces the upper triangle of the n×n matrix u by the U for which
// UᵀU is that symmetric matrix, and reports whether it is positive definite.
// What is below the diagonal is spoilt.
func Cholesky(u vec.Matrix, n int) bool { return factorRows(u, n, n) }

// factorRows finds the first m rows of U.
func factorRows(u vec.Matrix, m, n int) bool {
	if m > block {
		h := half(m)
		if !factorRows(u, h, n) {
			return false
		}
		UpperProduct(u.From(h, h), 1, -1, u.From(0, h).T(), u.From(0, h), m-h, h, n-h)
		return factorRows(u.From(h, h), m-h, n-h)
	}
	for i := range m {
		above, pivot := u.From(0, i), u.At(i, i)
		for k := range i {
			pivot -= above.At(k, 0) * above.At(k, 0)
		}
		if !(pivot > 0) {
			return false
		}
		root := math.Sqrt(pivot)
		u.Data[i*u.Down()+i] = root
		vec.Product(u.From(i, i+1), 1/root, -1/root, above.T(), u.From(0, i+1), 1, i, n-i-1)
	}
	return true
}

// CholeskyAdjoint replaces the adjoint Ū of the factor u, in the upper triangle of
// s, by the symmetric S for which the upper triangle of U·S is Ū. That is the
// adjoint of the elements of UᵀU above the diagonal, and twice that of those on it.
func CholeskyAdjoint(s, u vec.Matrix, n int) {
	if n > block {
		h := half(n)
		right, below, last := s.From(0, h), s.From(h, 0), s.From(h, h)
		CholeskyAdjoint(last, u.From(h, h), n-h)
		vec.Product(right, 1, -1, u.From(0, h), last, h, n-h, n-h)
		Solve(u, Upper, right, h, n-h)
		vec.Transpose(below, right, h, n-h)
		UpperProduct(s, 1, -1, u.From(0, h), below, h, n-h, h)
		CholeskyAdjoint(s, u, h)
		return
	}
	for j := n - 1; j >= 0; j-- {
		row, scale := u.Data[j*u.Down():][j+1:n], 1/u.At(j, j)
		for i := n - 1; i >= j; i-- {
			sum, known := s.Data[j*s.Down()+i], s.Data[i*s.Down():][j+1:n]
			for k, v := range row {
				sum -= v * known[k]
			}
			s.Data[j*s.Down()+i], s.Data[i*s.Down()+j] = sum*scale, sum*scale
		}
	}
}
