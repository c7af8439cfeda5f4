package linalg

import (
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/graph"
	"github.com/mixwell/mixwell/internal/vec"
)

// SolveLower returns L⁻¹y, where L is the lower triangle of the n × n matrix l
// and y is n × m.
func SolveLower(b *graph.Builder, l, y []graph.Real, n, m int) []graph.Real {
	b.LimitWork("triangular solution", n, n, m, graph.MaxDirectWork)
	if n > 10 && m > 0 {
		create := func(graph.Env) graph.Routine { return &triangularSolve{n: n, m: m} }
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

type triangularSolve struct {
	n, m    int
	rows    [][]float64
	weights []float64
	spare   []float64 // the adjoint of y, where y is data
}

func (s *triangularSolve) split(x []float64) [][]float64 {
	s.rows = s.rows[:0]
	for i := range s.n {
		s.rows = append(s.rows, x[i*s.m:(i+1)*s.m])
	}
	return s.rows
}

func (s *triangularSolve) Forward(in [][]float64, x []float64) error {
	l, y, m := in[0], in[1], s.m
	if m == 1 {
		for i := range s.n {
			row := l[triangle(i):triangle(i+1)]
			x[i] = (y[i] - vec.Dot(row[:i], x[:i])) / row[i]
		}
		return nil
	}
	rows := s.split(x)
	for i, out := range rows {
		row := l[triangle(i):triangle(i+1)]
		vec.Combine(out, nil, 0, rows[:i], row[:i])
		vec.Sub(out, y[i*m:(i+1)*m], out)
		vec.Affine(out, out, 1/row[i], 0)
	}
	return nil
}

// Backward solves Lᵀȳ = x̄, after which L̄ is the lower triangle of -ȳxᵀ.
func (s *triangularSolve) Backward(in [][]float64, x, adjoint []float64, inAdjoint [][]float64) {
	l, n := in[0], s.n
	if s.weights == nil {
		s.weights, s.spare = make([]float64, n), make([]float64, len(x))
	}
	yAdjoint := inAdjoint[1]
	if yAdjoint == nil {
		yAdjoint = s.spare
	}
	copy(yAdjoint, adjoint)
	if s.m == 1 {
		for i := n - 1; i >= 0; i-- {
			row := l[triangle(i):triangle(i+1)]
			yAdjoint[i] /= row[i]
			vec.AddScaled(yAdjoint[:i], yAdjoint[:i], -yAdjoint[i], row[:i])
			if inAdjoint[0] != nil {
				vec.Affine(inAdjoint[0][triangle(i):triangle(i+1)], x[:i+1], -yAdjoint[i], 0)
			}
		}
		return
	}
	rows := s.split(yAdjoint)
	for i := n - 1; i >= 0; i-- {
		for k := i + 1; k < n; k++ {
			s.weights[k] = -l[triangle(k)+i]
		}
		vec.Combine(rows[i], rows[i], 0, rows[i+1:], s.weights[i+1:])
		vec.Affine(rows[i], rows[i], 1/l[triangle(i)+i], 0)
	}
	if inAdjoint[0] != nil {
		rows = s.split(x)
		for i := range n {
			vec.Dots(inAdjoint[0][triangle(i):triangle(i+1)], rows[:i+1], yAdjoint[i*s.m:(i+1)*s.m])
		}
		vec.Affine(inAdjoint[0], inAdjoint[0], -1, 0)
	}
}
