// Package linalg builds matrix operations, with their derivatives, on a graph.
// Matrices are row-major slices. Small ones are spelled out in scalars, so that
// a loop over many of them still runs as array operations; large ones become
// routines with hand-written adjoints.
package linalg

import (
	"fmt"

	"github.com/mixwell/mixwell/internal/graph"
	"github.com/mixwell/mixwell/internal/vec"
)

// Transpose returns the transpose of the rows × columns matrix a.
func Transpose[T any](a []T, rows, columns int) []T {
	if rows == 1 || columns == 1 {
		return a
	}
	t := make([]T, len(a))
	transposeInto(t, a, rows, columns)
	return t
}

func transposeInto[T any](t, a []T, rows, columns int) {
	const block = 16 // keeps the strided side in cache
	for top := 0; top < rows; top += block {
		for j := range columns {
			for i := top; i < min(top+block, rows); i++ {
				t[j*rows+i] = a[i*columns+j]
			}
		}
	}
}

// Multiply returns the m × n product of x (m × k) and y (k × n).
func Multiply(b *graph.Builder, x, y []graph.Real, m, k, n int) []graph.Real {
	b.LimitWork("matrix product", m, k, n, graph.MaxDirectWork)
	xKnown, yKnown := graph.AllKnown(x), graph.AllKnown(y)
	// Data times a vector stays a set of sums, which the passes can see through.
	spelled := k <= 3 || m*k*n <= 64 || min(m, n) == 1 && max(m, n) == 1
	if xKnown != yKnown && !b.Interpreting() {
		spelled = spelled || xKnown && n == 1 || yKnown && m == 1 || m*k*n <= 4096
	}
	if !spelled && m*k*n > 0 {
		return b.Call(fmt.Sprint("multiply", m, k, n), m*n, func(graph.Env) graph.Routine { return &product{m: m, k: k, n: n} }, x, y)
	}
	columns, out := Transpose(y, k, n), make([]graph.Real, m*n)
	for i := range m {
		for j := range n {
			out[i*n+j] = b.Dot(x[i*k:(i+1)*k], columns[j*k:(j+1)*k])
		}
	}
	return out
}

type product struct {
	m, k, n int
	xT, yT  []float64
	rows    [][]float64
}

// split points p.rows at the rows of the matrix a.
func (p *product) split(a []float64, rows, columns int) [][]float64 {
	p.rows = p.rows[:0]
	for i := range rows {
		p.rows = append(p.rows, a[i*columns:(i+1)*columns])
	}
	return p.rows
}

// multiply uses the kernel that suits the shape: MatMul works along rows of the result.
func (p *product) multiply(out, x, y []float64, m, k, n int) {
	if n == 1 && k > 1 {
		vec.Dots(out, p.split(x, m, k), y)
		return
	}
	vec.MatMul(out, x, y, m, k, n)
}

func (p *product) Forward(in [][]float64, out []float64) error {
	p.multiply(out, in[0], in[1], p.m, p.k, p.n)
	return nil
}

func (p *product) Backward(in [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	if inAdjoint[0] != nil {
		p.multiply(inAdjoint[0], adjoint, transposed(&p.yT, in[1], p.k, p.n, inAdjoint[1] == nil), p.m, p.n, p.k)
	}
	switch {
	case inAdjoint[1] == nil:
	case p.n == 1:
		vec.MatMul(inAdjoint[1], adjoint, in[0], 1, p.m, p.k)
	default:
		p.multiply(inAdjoint[1], transposed(&p.xT, in[0], p.m, p.k, inAdjoint[0] == nil), adjoint, p.k, p.m, p.n)
	}
}

// transposed returns the transpose of a, kept in buffer; only once if a is data.
func transposed(buffer *[]float64, a []float64, rows, columns int, constant bool) []float64 {
	if *buffer == nil {
		*buffer = make([]float64, len(a))
	} else if constant {
		return *buffer
	}
	transposeInto(*buffer, a, rows, columns)
	return *buffer
}
