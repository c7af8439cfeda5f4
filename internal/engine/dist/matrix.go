package dist

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/engine/special"
)

// LogMultiGamma returns the log of the multivariate gamma function of dimension n.
func LogMultiGamma(b *graph.Builder, n int, x graph.Real) graph.Real {
	sum := graph.Const(float64(n*(n-1)) / 4 * special.LogPi)
	for j := range n {
		sum = b.Add(sum, b.Lgamma(b.Shift(x, -float64(j)/2)))
	}
	return sum
}

// AddLKJ adds the log density of a correlation matrix, given as its factor, with the shape tagged etaTag.
func (s *Summands) AddLKJ(name string, y Factor, eta graph.Real, etaTag Args) {
	b := s.b
	b.Check(eta, graph.Positive, name, "shape")
	s.AddProduct(Variate|etaTag, b.Scale(2, b.Shift(eta, -1)), y.logDet(b))
	for k := 1; k < y.N && s.Keeps(etaTag); k++ {
		s.Add(etaTag, 1, b.Apply(LogRising, b.Shift(eta, float64(y.N-1-k)/2), graph.Const(float64(k)/2)))
		s.Add(etaTag, -special.LogPi/2, graph.Int(k))
	}
}

// AddFactorJacobian turns the log density of a covariance matrix (correlation
// false) or a correlation matrix into that of its Cholesky factor. Stan counts
// the constant with the first parameter.
func (s *Summands) AddFactorJacobian(y Factor, correlation bool) {
	power := y.N
	if correlation {
		power--
	} else {
		s.Add(First, math.Ln2, graph.Int(y.N))
	}
	for i := range y.N {
		s.Add(Any, float64(power-i), s.b.Log(y.L[i*y.N+i]))
	}
}

// AddLKJCovariance adds the log density of the n × n covariance matrix y, with
// lognormal standard deviations and an LKJ correlation matrix. As in Stan, it
// has no Jacobian.
func (s *Summands) AddLKJCovariance(name string, y []graph.Real, n int, mu, sigma []graph.Real, eta graph.Real) {
	b := s.b
	factor, deviations := Decompose(b, name, y, n), make([]graph.Real, n)
	for i := range n {
		deviations[i] = b.Sqrt(y[i*n+i])
		for j := range i + 1 {
			factor.L[i*n+j] = b.Div(factor.L[i*n+j], deviations[i])
		}
	}
	s.Add(Any, 1, lognormal.LogDensity(b, s.keep&^Third, n, deviations, mu, sigma))
	s.AddLKJ(name, factor, eta, Third)
}

// RandLKJ draws an n × n correlation matrix from its partial correlations
// (Lewandowski, Kurowicka and Joe 2009, the C-vine).
func RandLKJ(b *graph.Builder, name string, n int, eta graph.Real) Factor {
	b.Check(eta, graph.PositiveFinite, name, "shape")
	l := make([]graph.Real, n*n)
	for i := range n {
		rest := graph.One // the length that row i has left
		for j := range i {
			shape := b.Shift(eta, float64(n-2-j)/2)
			u := draw(b, beta, shape, shape)
			l[i*n+j] = b.Mul(rest, b.Shift(b.Scale(2, u), -1))
			rest = b.Mul(rest, b.Scale(2, b.Sqrt(b.Mul(u, b.Sub(graph.One, u)))))
		}
		l[i*n+i] = rest
	}
	return Factor{l, n}
}

// Wishart is one of the four forms of the Wishart distribution.
type Wishart struct {
	Inverse  bool
	Cholesky bool // the variate and the scale are given as their factors
}

func checkWishartFreedom(b *graph.Builder, name string, nu graph.Real, n int) {
	b.Check(b.Shift(nu, float64(1-n)), graph.PositiveFinite, name, "degrees of freedom minus the size plus 1")
}

// AddWishart adds the log density of y.
func (s *Summands) AddWishart(name string, w Wishart, y Factor, nu graph.Real, scale Factor) {
	b, n := s.b, y.N
	checkWishartFreedom(b, name, nu, n)
	twos, ofY, ofScale, trace := First, Variate|First, First|Second, Variate|Second
	switch {
	case w.Cholesky:
		ofY, ofScale, trace = Any, Any, Any
		s.AddFactorJacobian(y, false)
	case w.Inverse:
		twos, ofY = First|Second, Any
	}
	power, over, under := nu, y, scale
	if w.Inverse {
		power, over, under = b.Neg(nu), scale, y
	}
	s.Add(twos, -float64(n)*math.Ln2/2, nu)
	s.Add(First, -1, LogMultiGamma(b, n, b.Scale(0.5, nu)))
	s.AddProduct(ofY, b.Shift(power, -float64(n+1)), y.logDet(b))
	s.AddProduct(ofScale, b.Neg(power), scale.logDet(b))
	s.Add(trace, -0.5, sumOfSquares(b, linalg.SolveLower(b, under.L, over.L, n, n)))
}

// Rand draws a matrix by Bartlett's decomposition.
func (w Wishart) Rand(b *graph.Builder, name string, nu graph.Real, scale Factor) Factor {
	n := scale.N
	checkWishartFreedom(b, name, nu, n)
	a := make([]graph.Real, n*n)
	for i := range n {
		copy(a[i*n:], stdNormal.Rand(b, i))
		a[i*n+i] = b.Sqrt(draw(b, chiSquare, b.Shift(nu, -float64(i))))
	}
	if w.Inverse {
		// Reflected in its antidiagonal, a is still lower triangular and aᵀa is Wishart.
		slices.Reverse(a)
		a = linalg.SolveLower(b, linalg.Transpose(a, n, n), linalg.Identity(n), n, n)
	}
	return Factor{linalg.Multiply(b, scale.L, a, n, n, n), n}
}
