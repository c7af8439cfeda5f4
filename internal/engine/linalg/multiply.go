// Package linalg builds matrix operations, with their derivatives, on a graph.
// Matrices are row-major slices. Small ones are spelled out in scalars, so that
// a loop over many of them still runs as array operations; large ones become
// routines with hand-written adjoints.
package linalg

import (
	"fmt"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Transpose returns the transpose of the rows × columns matrix a.
func Transpose[T any](a []T, rows, columns int) []T {
	if rows == 1 || columns == 1 {
		return a
	}
	t := make([]T, len(a))
	const block = 16 // keeps the strided side in cache
	for top := 0; top < rows; top += block {
		for j := range columns {
			for i := top; i < min(top+block, rows); i++ {
				t[j*rows+i] = a[i*columns+j]
			}
		}
	}
	return t
}

func transposeInto(t, a []float64, rows, columns int) {
	vec.Transpose(vec.Rows(t, rows), vec.Rows(a, columns), rows, columns)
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
	// Products with small square matrices nearly always belong to a recurrence, which array operations cannot help.
	if max(m, k, n) <= 16 && (min(m, k, n) > 1 || max(m, n) > 1 && (m == k || k == n || m == n)) && (!xKnown || !yKnown) {
		products := nonzeroProducts(x, y, m, k, n)
		if products < m*k*n && products <= 4*m*n && !b.Interpreting() {
			return sparseProduct(b, x, y, m, k, n)
		}
		if min(m, k, n) > 1 {
			spelled = m*k*n <= 64
		}
	}
	if !spelled && n == 1 && m == k && isLower(x, m) {
		return b.Call("triangle_times_vector", m, func(graph.Env) graph.Routine { return triangleTimesVector{} }, packLower(x, m), y)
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

// vanishes reports whether x·y is a known 0 times a node.
func vanishes(x, y graph.Real) bool {
	return x == graph.Zero && !y.Known() || y == graph.Zero && !x.Known()
}

func nonzeroProducts(x, y []graph.Real, m, k, n int) (count int) {
	for i, left := range x[:m*k] {
		for _, right := range y[i%k*n:][:n] {
			if !vanishes(left, right) {
				count++
			}
		}
	}
	return count
}

// sparseProduct leaves out the products that vanish. The matrices of a state-space model are mostly
// zeros and ones, so little is left. As with [graph.Thin], a NaN does not spread through a zero.
func sparseProduct(b *graph.Builder, x, y []graph.Real, m, k, n int) []graph.Real {
	out := make([]graph.Real, m*n)
	var row, column []graph.Real
	for at := range out {
		row, column = row[:0], column[:0]
		for l := range k {
			left, right := x[at/n*k+l], y[l*n+at%n]
			if !vanishes(left, right) {
				row, column = append(row, left), append(column, right)
			}
		}
		out[at] = b.Dot(row, column)
	}
	return out
}

type product struct {
	m, k, n int
	turned  []float64 // the transpose of an operand of Backward
}

func (p *product) Forward(in [][]float64, out []float64) error {
	vec.MatMul(out, in[0], in[1], p.m, p.k, p.n)
	return nil
}

func (p *product) Backward(in [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	m, k, n := p.m, p.k, p.n
	switch {
	case inAdjoint[0] == nil:
	case m == 1:
		vec.MatMul(inAdjoint[0], in[1], adjoint, k, n, 1)
	case n == 1:
		vec.MatMul(inAdjoint[0], adjoint, in[1], m, 1, k)
	default:
		first := p.turned == nil
		if first {
			p.turned = make([]float64, k*n)
		}
		if first || inAdjoint[1] != nil { // data is turned only once
			transposeInto(p.turned, in[1], k, n)
		}
		vec.MatMul(inAdjoint[0], adjoint, p.turned, m, n, k)
	}
	switch {
	case inAdjoint[1] == nil:
	case n == 1:
		vec.MatMul(inAdjoint[1], adjoint, in[0], 1, m, k)
	default:
		vec.Product(vec.Rows(inAdjoint[1], n), 0, 1, vec.Rows(in[0], k).T(), vec.Rows(adjoint, n), k, m, n)
	}
}
