package review

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// span is an orthonormal basis of some features of the rows, to regress residuals on.
type span struct {
	basis [][]float64
	// weights are h / (1 − h)² for each row's leverage h.
	weights []float64
}

// newSpan keeps of the features what a constant and the given ones do not explain.
func newSpan(given, features [][]float64) span {
	if len(features) == 0 {
		return span{}
	}
	return spanBeyond(append([][]float64{slices.Repeat([]float64{1}, len(features[0]))}, given...), features)
}

// spanBeyond is [newSpan] without the constant.
func spanBeyond(given, features [][]float64) span {
	var basis [][]float64
	n := len(features[0])
	for _, feature := range given {
		basis = extend(basis, feature)
	}
	known := len(basis)
	for _, feature := range features {
		if 3*len(basis) < n {
			basis = extend(basis, feature)
		}
	}
	s := span{basis[known:], make([]float64, n)}
	for _, b := range s.basis {
		vec.MulAdd(s.weights, b, b, s.weights)
	}
	for i, h := range s.weights {
		rest := max(1-h, 0.1)
		s.weights[i] = h / (rest * rest)
	}
	return s
}

// extend is a step of modified Gram–Schmidt. It leaves out a feature that adds nothing.
func extend(basis [][]float64, feature []float64) [][]float64 {
	v := slices.Clone(feature)
	for _, b := range basis {
		vec.AddScaled(v, v, -vec.Dot(b, v), b)
	}
	length := math.Sqrt(vec.Dot(v, v))
	if !(length > 1e-9*math.Sqrt(vec.Dot(feature, feature))) {
		return basis
	}
	floats.Scale(1/length, v)
	return append(basis, v)
}

// rest returns what the span does not explain of x.
func (s span) rest(x []float64) []float64 {
	rest := slices.Clone(x)
	for _, b := range s.basis {
		vec.AddScaled(rest, rest, -vec.Dot(b, x), b)
	}
	return rest
}

// explain returns the sum of squares of centred x that the span explains, and the variance to judge it by.
// That is the mean square of the rest or, if it is higher, the same weighted by leverage (the trace of
// the HC3 sandwich), so that neither an uneven spread nor one odd row passes for a pattern.
func (s span) explain(x []float64) (explained, unexplained, variance float64) {
	rest := s.rest(x)
	vec.Square(rest, rest)
	unexplained = vec.Sum(rest)
	variance = unexplained / float64(len(x)-len(s.basis)-1)
	if len(s.basis) > 0 {
		variance = max(variance, vec.Dot(rest, s.weights)/float64(len(s.basis)))
	}
	return max(vec.Dot(x, x)-unexplained, 0), unexplained, variance
}

// test is the F test of centred x on the span.
func (s span) test(x []float64) signal {
	explained, unexplained, variance := s.explain(x)
	return fTest(len(x), len(s.basis), explained, unexplained, variance)
}

// fTest gives as the gain that of a normal regression, less the 1 that each of k coefficients costs out of sample.
func fTest(n, k int, explained, unexplained, variance float64) signal {
	if k == 0 || !(variance > 0 && unexplained > 0) {
		return signal{p: 1}
	}
	df := float64(n - k - 1)
	return signal{
		p:    mathext.RegIncBeta(df/2, float64(k)/2, df/(df+explained/variance)),
		gain: float64(n)/2*math.Log1p(explained/unexplained) - float64(k),
	}
}
