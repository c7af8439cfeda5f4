package linalg

import (
	"fmt"

	"github.com/mixwell/mixwell/internal/engine/dense"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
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
		return &luSolve{LU: dense.NewLU(n), n: n, m: m, yAdjoint: make([]float64, n*m), xT: make([]float64, n*m)}
	}, a, y)
}

// Determinant returns the determinant of the n × n matrix a, and the logarithm
// of its absolute value, which does not overflow.
func Determinant(b *graph.Builder, a []graph.Real, n int) (determinant, logAbs graph.Real) {
	if n == 0 {
		return graph.One, graph.Zero
	}
	b.LimitWork("determinant", n, n, n, graph.MaxDirectWork)
	out := b.Call("determinant", 2, func(graph.Env) graph.Routine { return &luDeterminant{dense.NewLU(n), n} }, a)
	return out[0], out[1]
}

type luSolve struct {
	dense.LU
	n, m         int
	yAdjoint, xT []float64
}

func (s *luSolve) Forward(in [][]float64, x []float64) error {
	copy(s.Data, in[0])
	s.Factor()
	copy(x, in[1])
	s.Solve(x)
	return nil
}

// Backward uses ȳ = A⁻ᵀx̄ and Ā = -ȳxᵀ (Giles 2008).
func (s *luSolve) Backward(_ [][]float64, x, adjoint []float64, inAdjoint [][]float64) {
	copy(s.yAdjoint, adjoint)
	s.SolveTransposed(s.yAdjoint)
	copy(inAdjoint[1], s.yAdjoint)
	a := inAdjoint[0]
	if a != nil {
		transposeInto(s.xT, x, s.n, s.m)
		vec.Product(vec.Rows(a, s.n), 0, -1, vec.Rows(s.yAdjoint, s.m), vec.Rows(s.xT, s.n), s.n, s.m, s.n)
	}
}

type luDeterminant struct {
	dense.LU
	n int
}

func (d *luDeterminant) Forward(in [][]float64, out []float64) error {
	copy(d.Data, in[0])
	d.Factor()
	out[0], out[1] = d.Determinant()
	return nil
}

func (d *luDeterminant) Backward(_ [][]float64, out, adjoint []float64, inAdjoint [][]float64) {
	scale, a := adjoint[1], inAdjoint[0]
	if adjoint[0] != 0 { // the determinant may have overflowed where only its logarithm is used
		scale += adjoint[0] * out[0]
	}
	setIdentity(a, d.n)
	d.SolveTransposed(a)
	vec.Affine(a, a, scale, 0)
}
