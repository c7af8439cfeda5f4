package linalg

import (
	"math"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Exp returns the exponential of the n × n matrix a, or NaN if a is not finite.
//
// It scales a to a norm of at most 1, sums the Taylor series and squares the
// result (Moler and Van Loan 2003, method 3). That takes products alone, so the
// derivative is the same steps in reverse.
func Exp(b *graph.Builder, a []graph.Real, n int) []graph.Real {
	if n <= 1 {
		return lists.Map(a, b.Exp)
	}
	b.LimitWork("matrix exponential", n, n, n, graph.MaxIterativeWork)
	return b.Call("matrix_exp", n*n, func(graph.Env) graph.Routine { return &exponential{n: n} }, a)
}

// The series is a polynomial in A⁴ whose coefficients are cubics in A (Paterson
// and Stockmeyer 1973), so its twenty terms take seven products. 1/20! is below the rounding error.
const (
	cubic         = 4
	cubics        = 5
	firstSquaring = cubic + 1 + cubics
	mostSquarings = 100
)

var taylor = func() (weights [cubics][cubic]float64) {
	for k := range cubics * cubic {
		weights[cubics-1-k/cubic][k%cubic] = 1 / math.Gamma(float64(k+1))
	}
	return weights
}()

// An exponential keeps the powers of A from 0 to 4, the steps of Horner's rule, and the squares.
type exponential struct {
	n, squarings     int
	matrices, turned [][]float64 // the second are the transposes of their adjoints
	meter            budget.Meter
}

// factors returns the two matrices whose product goes into matrix i, if there are any.
func factors(i int) (left, right int, ok bool) {
	switch {
	case i <= cubic:
		return 1, i - 1, i > 1
	case i < firstSquaring:
		return cubic, i - 1, i > cubic+1
	}
	return i - 1, i - 1, true
}

// weights returns those of the powers that are added to matrix i.
func weights(i int) []float64 {
	if i <= cubic || i >= firstSquaring {
		return nil
	}
	return taylor[i-cubic-1][:]
}

func (e *exponential) addProduct(c []float64, keep float64, a, b []float64) {
	vec.Product(vec.Rows(c, e.n), keep, 1, vec.Rows(a, e.n), vec.Rows(b, e.n), e.n, e.n, e.n)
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
	scale := math.Ldexp(1, -e.squarings)
	if e.squarings > mostSquarings {
		e.squarings, scale = 0, math.NaN()
	}
	count := firstSquaring + e.squarings
	for len(e.matrices) < count {
		if err := e.meter.Reserve(2 * n * n * graph.NumberSize); err != nil {
			return err
		}
		e.matrices, e.turned = append(e.matrices, make([]float64, n*n)), append(e.turned, make([]float64, n*n))
	}
	m := e.matrices
	setIdentity(m[0], n)
	vec.Affine(m[1], in[0], scale, 0)
	for i := 2; i < count; i++ {
		keep := 0.0
		w := weights(i)
		if w != nil {
			vec.Combine(m[i], nil, 0, m[:cubic], w)
			keep = 1
		}
		if left, right, ok := factors(i); ok {
			e.addProduct(m[i], keep, m[left], m[right])
		}
	}
	copy(out, m[count-1])
	return nil
}

// Backward works on transposed adjoints, so that no factor has to be transposed.
func (e *exponential) Backward(_ [][]float64, _, outAdjoint []float64, inAdjoint [][]float64) {
	m, turned := e.matrices, e.turned[:firstSquaring+e.squarings]
	for _, t := range turned {
		clear(t)
	}
	transposeInto(turned[len(turned)-1], outAdjoint, e.n, e.n)
	for i := len(turned) - 1; i > 1; i-- {
		if left, right, ok := factors(i); ok {
			e.addProduct(turned[left], 1, m[right], turned[i])
			e.addProduct(turned[right], 1, turned[i], m[left])
		}
		for power, w := 1, weights(i); power < len(w); power++ {
			vec.AddScaled(turned[power], turned[power], w[power], turned[i])
		}
	}
	transposeInto(inAdjoint[0], turned[1], e.n, e.n)
	vec.Affine(inAdjoint[0], inAdjoint[0], math.Ldexp(1, -e.squarings), 0)
}
