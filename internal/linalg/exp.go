package linalg

import (
	"math"

	"github.com/mixwell/mixwell/internal/budget"
	"github.com/mixwell/mixwell/internal/graph"
	"github.com/mixwell/mixwell/internal/vec"
)

// Exp returns the exponential of the n × n matrix a, or NaN if a is not finite.
//
// It scales a to a norm of at most 1, sums the Taylor series and squares the
// result (Moler and Van Loan 2003, method 3). That takes products alone, so the
// derivative is the same steps in reverse.
func Exp(b *graph.Builder, a []graph.Real, n int) []graph.Real {
	if n <= 1 {
		return mapReals(a, b.Exp)
	}
	b.LimitWork("matrix exponential", n, n, n, graph.MaxIterativeWork)
	return b.Call("matrix_exp", n*n, func(graph.Env) graph.Routine { return &exponential{n: n} }, a)
}

func mapReals(xs []graph.Real, f func(graph.Real) graph.Real) []graph.Real {
	out := make([]graph.Real, len(xs))
	for i, x := range xs {
		out[i] = f(x)
	}
	return out
}

const (
	taylorTerms   = 18 // 1/19! is below the rounding error
	mostSquarings = 100
)

// The matrices that an exponential keeps; the result of each step follows them.
const (
	scaledInput = iota
	transposedFactor
	runningAdjoint
	firstProduct
	secondProduct
	firstStep
)

type exponential struct {
	n, squarings int
	matrices     [][]float64
	meter        budget.Meter
}

func (e *exponential) matrix(i int) []float64 {
	for len(e.matrices) <= i {
		e.matrices = append(e.matrices, make([]float64, e.n*e.n))
	}
	return e.matrices[i]
}

func (e *exponential) Forward(in [][]float64, out []float64) error {
	n, norm := e.n, 0.0
	for i := range n {
		row := 0.0
		for _, x := range in[0][i*n:][:n] {
			row += math.Abs(x)
		}
		norm = max(norm, row)
	}
	_, e.squarings = math.Frexp(max(norm, 0.5))
	a, scale := e.matrix(scaledInput), math.Ldexp(1, -e.squarings)
	if e.squarings > mostSquarings {
		e.squarings, scale = 0, math.NaN()
	}
	if missing := firstStep + taylorTerms + e.squarings + 1 - len(e.matrices); missing > 0 {
		if err := e.meter.Reserve(missing * n * n * graph.NumberSize); err != nil {
			return err
		}
	}
	vec.Affine(a, in[0], scale, 0)
	setIdentity(e.matrix(firstStep), n)
	for step := range taylorTerms + e.squarings {
		last, next := e.matrix(firstStep+step), e.matrix(firstStep+step+1)
		if step >= taylorTerms {
			vec.MatMul(next, last, last, n, n, n)
			continue
		}
		vec.MatMul(next, a, last, n, n, n) // Horner's rule: I + a·last/k
		vec.Affine(next, next, 1/float64(taylorTerms-step), 0)
		for i := range n {
			next[i*n+i]++
		}
	}
	copy(out, e.matrix(firstStep+taylorTerms+e.squarings))
	return nil
}

func (e *exponential) Backward(_ [][]float64, _, outAdjoint []float64, inAdjoint [][]float64) {
	n := e.n
	t, adjoint, left, right := e.matrix(transposedFactor), e.matrix(runningAdjoint), e.matrix(firstProduct), e.matrix(secondProduct)
	copy(adjoint, outAdjoint)
	for step := taylorTerms + e.squarings - 1; step >= 0; step-- {
		transposeInto(t, e.matrix(firstStep+step), n, n)
		vec.MatMul(left, adjoint, t, n, n, n)
		if step >= taylorTerms {
			vec.MatMul(right, t, adjoint, n, n, n)
			vec.Add(adjoint, left, right)
			continue
		}
		weight := 1 / float64(taylorTerms-step)
		vec.AddScaled(inAdjoint[0], inAdjoint[0], math.Ldexp(weight, -e.squarings), left)
		transposeInto(t, e.matrix(scaledInput), n, n)
		vec.MatMul(right, t, adjoint, n, n, n)
		vec.Affine(adjoint, right, weight, 0)
	}
}
