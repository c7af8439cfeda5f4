package linalg

import (
	"fmt"
	"math"

	"github.com/mixwell/mixwell/internal/graph"
	"github.com/mixwell/mixwell/internal/vec"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"
)

var lapack gonum.Implementation

// Identity returns the identity matrix of order n.
func Identity(n int) []graph.Real {
	a := make([]float64, n*n)
	setIdentity(a, n)
	return graph.Consts(a)
}

func setIdentity(a []float64, n int) {
	clear(a)
	for i := range n {
		a[i*n+i] = 1
	}
}

// Solve returns A⁻¹y for an n × n matrix a and an n × m matrix y. A singular
// matrix gives infinities or NaN.
func Solve(b *graph.Builder, a, y []graph.Real, n, m int) []graph.Real {
	if n*m == 0 {
		return nil
	}
	b.LimitWork("linear solution", n, n, max(n, m), graph.MaxDirectWork)
	return b.Call(fmt.Sprint("lu_solve", n, m), n*m, func(graph.Env) graph.Routine {
		return &luSolve{lu: newLU(n), m: m, yAdjoint: make([]float64, n*m), xT: make([]float64, n*m)}
	}, a, y)
}

// Determinant returns the determinant of the n × n matrix a, and the logarithm
// of its absolute value, which does not overflow.
func Determinant(b *graph.Builder, a []graph.Real, n int) (determinant, logAbs graph.Real) {
	if n == 0 {
		return graph.One, graph.Zero
	}
	b.LimitWork("determinant", n, n, n, graph.MaxDirectWork)
	out := b.Call("determinant", 2, func(graph.Env) graph.Routine { return luDeterminant{newLU(n)} }, a)
	return out[0], out[1]
}

// lu is a factorisation with partial pivoting.
type lu struct {
	n       int
	factors []float64
	pivots  []int
}

func newLU(n int) lu { return lu{n, make([]float64, n*n), make([]int, n)} }

func (f lu) factor(a []float64) {
	copy(f.factors, a)
	lapack.Dgetrf(f.n, f.n, f.factors, f.n, f.pivots)
}

// solve overwrites y, which has m columns.
func (f lu) solve(transpose blas.Transpose, y []float64, m int) {
	lapack.Dgetrs(transpose, f.n, m, f.factors, f.n, f.pivots, y, m)
}

type luSolve struct {
	lu
	m            int
	yAdjoint, xT []float64
}

func (s *luSolve) Forward(in [][]float64, x []float64) error {
	s.factor(in[0])
	copy(x, in[1])
	s.solve(blas.NoTrans, x, s.m)
	return nil
}

// Backward uses ȳ = A⁻ᵀx̄ and Ā = -ȳxᵀ (Giles 2008).
func (s *luSolve) Backward(_ [][]float64, x, adjoint []float64, inAdjoint [][]float64) {
	copy(s.yAdjoint, adjoint)
	s.solve(blas.Trans, s.yAdjoint, s.m)
	copy(inAdjoint[1], s.yAdjoint)
	if a := inAdjoint[0]; a != nil {
		transposeInto(s.xT, x, s.n, s.m)
		vec.MatMul(a, s.yAdjoint, s.xT, s.n, s.m, s.n)
		vec.Affine(a, a, -1, 0)
	}
}

type luDeterminant struct{ lu }

func (d luDeterminant) Forward(in [][]float64, out []float64) error {
	d.factor(in[0])
	product, logAbs := 1.0, 0.0
	for i, swapped := range d.pivots {
		pivot := d.factors[i*d.n+i]
		product, logAbs = product*pivot, logAbs+math.Log(math.Abs(pivot))
		if swapped != i {
			product = -product
		}
	}
	out[0], out[1] = product, logAbs
	return nil
}

func (d luDeterminant) Backward(_ [][]float64, out, adjoint []float64, inAdjoint [][]float64) {
	scale, a := adjoint[1], inAdjoint[0]
	if adjoint[0] != 0 { // the determinant may have overflowed where only its logarithm is used
		scale += adjoint[0] * out[0]
	}
	setIdentity(a, d.n)
	d.solve(blas.Trans, a, d.n)
	vec.Affine(a, a, scale, 0)
}
