package linalg

import (
	"errors"

	"github.com/mixwell/mixwell/internal/engine/dense"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Tolerance is how far Stan lets a matrix be from symmetric, a simplex from
// summing to 1, and so on.
const Tolerance = 1e-8

const notPositiveDefinite = "the matrix must be positive definite"

// CheckSymmetric fails the evaluation unless the n × n matrix a is symmetric.
func CheckSymmetric(b *graph.Builder, a []graph.Real, n int, function string) {
	for i := range n {
		for j := range i {
			x, y := a[i*n+j], a[j*n+i]
			if x != y {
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
		packed := b.Call("cholesky", triangle(n), func(graph.Env) graph.Routine { return newCholesky(n, function) }, packLower(a, n))
		for j := range n {
			for i, x := range packedColumn(packed, n, j) {
				l[(j+i)*n+j] = x
			}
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

// cholesky works on packed triangles.
type cholesky struct {
	n               int
	err             error
	factor, adjoint vec.Matrix
}

func newCholesky(n int, function string) *cholesky {
	return &cholesky{n: n, err: errors.New(function + ": " + notPositiveDefinite), factor: dense.NewSquare(n)}
}

func (c *cholesky) Forward(in [][]float64, l []float64) error {
	unpackUpper(c.factor, in[0], c.n)
	if !dense.Cholesky(c.factor, c.n) {
		return c.err
	}
	packUpper(l, c.factor, c.n)
	return nil
}

func (c *cholesky) Backward(_ [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	if c.adjoint.Data == nil {
		c.adjoint = dense.NewSquare(c.n)
	}
	unpackUpper(c.adjoint, adjoint, c.n)
	dense.CholeskyAdjoint(c.adjoint, c.factor, c.n)
	packUpper(inAdjoint[0], c.adjoint, c.n)
	for j := range c.n {
		packedColumn(inAdjoint[0], c.n, j)[0] /= 2
	}
}
