package linalg

import (
	"fmt"
	"slices"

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
	if isSpelled(b, a, n) && m <= 2*spelledOrder {
		rows, _ := eliminate(b, a, y, n, m)
		x, solved := make([]graph.Real, n*m), make([]graph.Real, n)
		for j := range m {
			for i, row := range slices.Backward(rows) {
				solved[i] = b.Mul(b.Sub(row[n+j], b.Dot(row[i+1:n], solved[i+1:])), b.Inv(row[i]))
				x[i*m+j] = solved[i]
			}
		}
		return x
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
	if isSpelled(b, a, n) {
		rows, determinant := eliminate(b, a, nil, n, 0)
		for i, row := range rows {
			determinant, logAbs = b.Mul(determinant, row[i]), b.Add(logAbs, b.Log(b.Abs(row[i])))
		}
		return determinant, logAbs
	}
	b.LimitWork("determinant", n, n, n, graph.MaxDirectWork)
	out := b.Call("determinant", 2, func(graph.Env) graph.Routine { return &luDeterminant{dense.NewLU(n), n} }, a)
	return out[0], out[1]
}

// spelledOrder is the largest order that is quicker in scalars than as a routine.
const spelledOrder = 3

func isSpelled(b *graph.Builder, a []graph.Real, n int) bool {
	return n <= spelledOrder && !b.Interpreting() && !graph.AllKnown(a)
}

// eliminate is Gaussian elimination with partial pivoting. It returns the rows of a and y
// side by side, which hold from the diagonal on, and the sign of their permutation.
func eliminate(b *graph.Builder, a, y []graph.Real, n, m int) (rows [][]graph.Real, sign graph.Real) {
	for i := range n {
		rows = append(rows, slices.Concat(a[i*n:][:n], y[i*m:][:m]))
	}
	sign = graph.One
	for j, top := range rows {
		for _, row := range rows[j+1:] {
			swap := b.Less(b.Abs(top[j]), b.Abs(row[j]))
			for k := j; k < n+m; k++ {
				top[k], row[k] = b.Select(swap, row[k], top[k]), b.Select(swap, top[k], row[k])
			}
			sign = b.Select(swap, b.Neg(sign), sign)
		}
		for _, row := range rows[j+1:] {
			multiple := b.Div(row[j], b.Select(top[j], top[j], graph.One)) // a column of zeros stays as it is
			for k := j + 1; k < n+m; k++ {
				row[k] = b.Sub(row[k], b.Mul(multiple, top[k]))
			}
		}
	}
	return rows, sign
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
