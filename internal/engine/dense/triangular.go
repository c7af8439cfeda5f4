// Package dense factors matrices of numbers and solves linear systems, in place
// and without allocating. Each algorithm halves its problem until it is small,
// which leaves nearly all the work to [vec.Product].
package dense

import "github.com/mixwell/mixwell/internal/engine/vec"

// block is the order up to which a problem is not halved.
const block = 8

// half returns where to split n > block, at a whole number of blocks.
func half(n int) int { return (n + 2*block - 1) / (2 * block) * block }

// NewSquare returns a matrix of zeros. The rows of a large one start on cache
// lines, and not so far apart that they compete for the same few.
func NewSquare(n int) vec.Matrix {
	stride := n
	if n > block {
		stride = ((n+7)/8 | 1) * 8
	}
	return vec.Rows(make([]float64, n*stride), stride)
}

// Shape says which part of a matrix is a triangular factor.
type Shape int

// The diagonal of a Unit factor is taken as 1.
const (
	Lower Shape = 0
	Upper Shape = 1
	Unit  Shape = 2
)

// Solve replaces the n×m matrix x, whose rows' elements are adjacent, by T⁻¹x
// for that triangle T of t. A zero on the diagonal gives infinities or NaN.
func Solve(t vec.Matrix, shape Shape, x vec.Matrix, n, m int) {
	if n <= block {
		substitute(t, shape, x, n, m)
		return
	}
	first, firstSize, second, secondSize := 0, half(n), half(n), n-half(n)
	if shape&Upper != 0 {
		first, firstSize, second, secondSize = second, secondSize, first, firstSize
	}
	solved, rest, link := x.From(first, 0), x.From(second, 0), t.From(second, first)
	Solve(t.From(first, first), shape, solved, firstSize, m)
	switch {
	case m > 1 || x.Down() != 1:
		vec.Product(rest, 1, -1, link, solved, secondSize, firstSize, m)
	case t.Down() == 1:
		vec.Product(rest.T(), 1, -1, solved.T(), link.T(), 1, firstSize, secondSize)
	default:
		for i := range secondSize {
			rest.Data[i] -= vec.Dot(solved.Data[:firstSize], link.Data[i*link.Down():])
		}
	}
	Solve(t.From(second, second), shape, rest, secondSize, m)
}

// substitute is Solve one row at a time.
func substitute(t vec.Matrix, shape Shape, x vec.Matrix, n, m int) {
	for solved := range n {
		i, from := solved, 0
		if shape&Upper != 0 {
			i, from = n-1-solved, min(n-solved, n-1)
		}
		scale := 1.0
		if shape&Unit == 0 {
			scale /= t.At(i, i)
		}
		if m*(solved+2) > 12 {
			vec.Product(x.From(i, 0), scale, -scale, t.From(i, from), x.From(from, 0), 1, solved, m)
			continue
		}
		for j := range m {
			sum := x.Data[i*x.Down()+j]
			for k := from; k < from+solved; k++ {
				sum -= t.At(i, k) * x.Data[k*x.Down()+j]
			}
			x.Data[i*x.Down()+j] = sum * scale
		}
	}
}

// UpperProduct is [vec.Product] for the upper part of the m×n matrix c, where
// m ≤ n. It also changes some elements below the diagonal.
func UpperProduct(c vec.Matrix, keep, scale float64, a, b vec.Matrix, m, k, n int) {
	const strip = 2 * block
	for top := 0; top < m; top += strip {
		vec.Product(c.From(top, top), keep, scale, a.From(top, 0), b.From(0, top), min(strip, m-top), k, n-top)
	}
}
