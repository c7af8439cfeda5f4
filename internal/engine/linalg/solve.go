package linalg

import (
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dense"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// SolveLower returns L⁻¹y, where L is the lower triangle of the n × n matrix l
// and y is n × m.
func SolveLower(b *graph.Builder, l, y []graph.Real, n, m int) []graph.Real {
	b.LimitWork("triangular solution", n, n, m, graph.MaxDirectWork)
	if n > 10 && m > 0 || m > 1 && n*m > 8 && (n > 3 || m <= 8) {
		create := func(graph.Env) graph.Routine {
			if m == 1 {
				return vectorSolve{make([]float64, n)}
			}
			return &matrixSolve{n: n, m: m, upper: dense.NewSquare(n)}
		}
		return b.Call(fmt.Sprint("solve", n, m), n*m, create, packLower(l, n), y)
	}
	x := slices.Clone(Transpose(y, n, m))
	for j := range m {
		column := x[j*n : (j+1)*n]
		for i := range n {
			column[i] = b.Mul(b.Sub(column[i], b.Dot(l[i*n:i*n+i], column[:i])), b.Inv(l[i*n+i]))
		}
	}
	return Transpose(x, m, n)
}

// SolveLowerTransposed returns L⁻ᵀy, with the arguments of [SolveLower].
func SolveLowerTransposed(b *graph.Builder, l, y []graph.Real, n, m int) []graph.Real {
	// Reversing rows and columns turns the upper triangle Lᵀ into a lower one.
	flipped, y := slices.Clone(Transpose(l, n, n)), slices.Clone(y)
	slices.Reverse(flipped)
	slices.Reverse(y)
	x := slices.Clone(SolveLower(b, flipped, y, n, m))
	slices.Reverse(x)
	return x
}

// short is the length up to which a loop is quicker than a kernel whose result is needed at once.
const short = 10

// vectorSolve takes a packed triangle and a vector.
type vectorSolve struct{ spare []float64 }

func (vectorSolve) Forward(in [][]float64, x []float64) error {
	copy(x, in[1])
	for j := range x {
		column := packedColumn(in[0], len(x), j)
		x[j] *= 1 / column[0]
		rest, solved := x[j+1:], x[j]
		if len(rest) > short {
			vec.AddScaled(rest, rest, -solved, column[1:])
			continue
		}
		for i, v := range column[1:] {
			rest[i] -= solved * v
		}
	}
	return nil
}

// Backward solves Lᵀȳ = x̄, after which L̄ is the lower triangle of -ȳxᵀ.
func (s vectorSolve) Backward(in [][]float64, x, adjoint []float64, inAdjoint [][]float64) {
	y, n := s.spare, len(x)
	for j := n - 1; j >= 0; j-- {
		column := packedColumn(in[0], n, j)
		// The latest elements go last and one by one, since a kernel would wait for them to reach memory.
		near, sum := min(len(column), short), adjoint[j]
		if len(column) > near {
			sum -= vec.Dot(y[j+near:], column[near:])
		}
		for i := near - 1; i > 0; i-- {
			sum -= y[j+i] * column[i]
		}
		y[j] = sum * (1 / column[0])
	}
	copy(inAdjoint[1], y)
	for j := 0; j < n && inAdjoint[0] != nil; j++ {
		vec.Affine(packedColumn(inAdjoint[0], n, j), y[j:], -x[j], 0)
	}
}

// matrixSolve is vectorSolve for m columns.
type matrixSolve struct {
	n, m           int
	upper, adjoint vec.Matrix
	spare, turned  []float64
}

func (s *matrixSolve) Forward(in [][]float64, x []float64) error {
	unpackUpper(s.upper, in[0], s.n)
	copy(x, in[1])
	dense.Solve(s.upper.T(), dense.Lower, vec.Rows(x, s.m), s.n, s.m)
	return nil
}

func (s *matrixSolve) Backward(_ [][]float64, x, adjoint []float64, inAdjoint [][]float64) {
	n, m := s.n, s.m
	if s.spare == nil {
		s.spare, s.turned, s.adjoint = make([]float64, n*m), make([]float64, n*m), dense.NewSquare(n)
	}
	y := inAdjoint[1]
	if y == nil {
		y = s.spare
	}
	copy(y, adjoint)
	dense.Solve(s.upper, dense.Upper, vec.Rows(y, m), n, m)
	if inAdjoint[0] != nil {
		vec.Transpose(vec.Rows(s.turned, n), vec.Rows(y, m), n, m)
		dense.UpperProduct(s.adjoint, 0, -1, vec.Rows(x, m), vec.Rows(s.turned, n), n, m, n)
		packUpper(inAdjoint[0], s.adjoint, n)
	}
}
