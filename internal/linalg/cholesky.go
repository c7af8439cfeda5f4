package linalg

import (
	"errors"
	"math"

	"github.com/mixwell/mixwell/internal/graph"
	"github.com/mixwell/mixwell/internal/vec"
)

// Tolerance is how far Stan lets a matrix be from symmetric, a simplex from
// summing to 1, and so on.
const Tolerance = 1e-8

const notPositiveDefinite = "the matrix must be positive definite"

// CheckSymmetric fails the evaluation unless the n × n matrix a is symmetric.
func CheckSymmetric(b *graph.Builder, a []graph.Real, n int, function string) {
	for i := range n {
		for j := range i {
			if x, y := a[i*n+j], a[j*n+i]; x != y {
				b.Require(b.LessEqual(b.Abs(b.Sub(x, y)), graph.Const(Tolerance)), function, "the matrix must be symmetric")
			}
		}
	}
}

// Cholesky returns the lower factor of the n × n matrix a, of which it reads
// the lower triangle. It fails in the name of function unless a is positive definite.
func Cholesky(b *graph.Builder, a []graph.Real, n int, function string) []graph.Real {
	b.LimitWork("Cholesky factorisation", n, n, n, graph.MaxDirectWork)
	l := make([]graph.Real, n*n)
	if n > 6 {
		packed := b.Call("cholesky", n*(n+1)/2, func(graph.Env) graph.Routine { return newCholesky(n, function) }, packLower(a, n))
		for i := range n {
			copy(l[i*n:], packed[triangle(i):triangle(i+1)])
		}
		return l
	}
	for j := range n {
		row := l[j*n : j*n+j]
		pivot := b.Sub(a[j*n+j], b.Dot(row, row))
		b.Check(pivot, graph.Domain{Min: graph.Positive.Min, Max: graph.Positive.Max}, function, notPositiveDefinite)
		l[j*n+j] = b.Sqrt(pivot)
		for i := j + 1; i < n; i++ {
			l[i*n+j] = b.Div(b.Sub(a[i*n+j], b.Dot(l[i*n:i*n+j], row)), l[j*n+j])
		}
	}
	return l
}

// triangle is where row i of a packed lower triangle starts.
func triangle(i int) int { return i * (i + 1) / 2 }

func packLower(a []graph.Real, n int) []graph.Real {
	packed := make([]graph.Real, 0, triangle(n))
	for i := range n {
		packed = append(packed, a[i*n:i*n+i+1]...)
	}
	return packed
}

// cholesky works column by column on packed triangles, each step one
// matrix-vector product.
type cholesky struct {
	n              int
	err            error
	rows           [][]float64
	column, result []float64
	symmetric      []float64 // in Backward: the input's adjoint plus its transpose
}

func newCholesky(n int, function string) *cholesky {
	return &cholesky{
		n: n, err: errors.New(function + ": " + notPositiveDefinite),
		rows: make([][]float64, n), column: make([]float64, n), result: make([]float64, n),
	}
}

func (c *cholesky) Forward(in [][]float64, l []float64) error {
	a, n := in[0], c.n
	for i := range n {
		c.rows[i] = l[triangle(i):triangle(i+1)]
	}
	for j := range n {
		dots := c.result[j:]
		vec.Dots(dots, c.rows[j:], c.rows[j][:j])
		pivot := a[triangle(j)+j] - dots[0]
		if !(pivot > 0) {
			return c.err
		}
		c.rows[j][j] = math.Sqrt(pivot)
		scale := 1 / c.rows[j][j]
		for i, at := j+1, triangle(j+1)+j; i < n; i, at = i+1, at+i+1 {
			l[at] = (a[at] - c.result[i]) * scale
		}
	}
	return nil
}

// Backward reverses Forward. The updates that column j would receive from the
// later ones are postponed, and then amount to one product with their adjoints.
func (c *cholesky) Backward(_ [][]float64, l, adjoint []float64, inAdjoint [][]float64) {
	n := c.n
	if c.symmetric == nil {
		c.symmetric = make([]float64, n*n)
	}
	for j := n - 1; j >= 0; j-- {
		below, owed := c.column[j+1:], c.result[j+1:]
		for i, at := j+1, triangle(j+1)+j; i < n; i, at = i+1, at+i+1 {
			c.column[i], c.rows[i] = l[at], c.symmetric[i*n+j+1:(i+1)*n]
		}
		vec.Dots(owed, c.rows[j+1:], below)
		diagonal := triangle(j) + j
		scale, pivot := 1/l[diagonal], adjoint[diagonal]
		for i, at := j+1, triangle(j+1)+j; i < n; i, at = i+1, at+i+1 {
			d := (adjoint[at] - c.result[i]) * scale
			inAdjoint[0][at], c.symmetric[i*n+j], c.symmetric[j*n+i] = d, d, d
			pivot -= d * l[at]
		}
		c.symmetric[j*n+j], inAdjoint[0][diagonal] = pivot*scale, pivot*scale/2
	}
}
