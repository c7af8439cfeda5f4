package dist

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
)

var counts = []*Family{poisson, poissonLog, negBinomial, negBinomial2, negBinomial2Log, betaNegBinomial, yuleSimon}

// addFactorial divides the density by y!.
func addFactorial(b *graph.Builder, s *Summands, tag Args, y graph.Real) {
	if s.Keeps(tag) {
		s.Add(tag, -1, logFactorial(b, y))
	}
}

// drawPoisson caps the rate at one whose draws are still refused as too large for an integer.
func drawPoisson(r *rand.Rand, lambda float64) float64 {
	return special.RandPoisson(r, math.Min(lambda, 1e15))
}

var poisson = &Family{
	Name: "poisson", Discrete: true, Support: graph.NonNegative, Params: []Param{{"rate", graph.NonNegative}},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.AddCount(Any, y, b.Log(p[0]))
		s.Add(Any, -1, p[0])
		addFactorial(b, s, Constant, y)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return logGammaTail(b, b.Shift(y, 1), p[0], !upper)
	},
	draw: func(r *rand.Rand, lambda, _, _ float64) float64 { return drawPoisson(r, lambda) },
}

var poissonLog = &Family{
	Name: "poisson_log", Discrete: true, Support: graph.NonNegative, Params: []Param{{"log rate", graph.Number}},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.AddCount(Any, y, p[0])
		s.Add(Any, -1, b.Exp(p[0]))
		addFactorial(b, s, Constant, y)
	},
	draw: func(r *rand.Rand, alpha, _, _ float64) float64 { return drawPoisson(r, math.Exp(alpha)) },
}

// addMultiset adds the log of the binomial coefficient (y + size - 1 choose y).
func addMultiset(b *graph.Builder, s *Summands, tag Args, y, size graph.Real) {
	if s.Keeps(tag) {
		s.Add(tag, 1, b.Apply(LogRising, size, y))
		addFactorial(b, s, tag, y)
	}
}

var negBinomial = &Family{
	Name: "neg_binomial", Discrete: true, Support: graph.NonNegative, Params: []Param{shape, rate},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		addMultiset(b, s, First, y, p[0])
		s.AddProduct(Any, b.Neg(p[0]), b.Log1p(b.Inv(p[1])))
		s.AddProduct(Any, b.Neg(y), b.Log1p(p[1]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return logBetaTail(b, p[0], b.Shift(y, 1), b.Log(p[1]), upper)
	},
	draw: func(r *rand.Rand, alpha, beta, _ float64) float64 {
		return drawPoisson(r, special.RandGamma(r, alpha)/beta)
	},
}

// addOverdispersion adds what both negative binomials by mean share; excess is log(1 + mean/phi).
func addOverdispersion(b *graph.Builder, s *Summands, y, phi, excess graph.Real) {
	addMultiset(b, s, Second, y, phi)
	s.AddProduct(Any, b.Neg(phi), excess)
	s.AddProduct(Any, b.Neg(y), excess)
	s.AddProduct(Any, b.Neg(y), b.Log(phi))
}

var negBinomial2 = &Family{
	Name: "neg_binomial_2", Discrete: true, Support: graph.NonNegative, Params: []Param{{"mean", graph.PositiveFinite}, precision},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		addOverdispersion(b, s, y, p[1], b.Log1p(b.Mul(p[0], b.Inv(p[1]))))
		s.AddProduct(First, y, b.Log(p[0]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return logBetaTail(b, p[1], b.Shift(y, 1), logRatio(b, p[1], p[0]), upper)
	},
	draw: func(r *rand.Rand, mu, phi, _ float64) float64 { return negBinomial.draw(r, phi, phi/mu, 0) },
}

var negBinomial2Log = &Family{
	Name: "neg_binomial_2_log", Discrete: true, Support: graph.NonNegative, Params: []Param{{"log mean", graph.Finite}, precision},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		addOverdispersion(b, s, y, p[1], b.Log1pExp(b.Sub(p[0], b.Log(p[1]))))
		s.AddProduct(First, y, p[0])
	},
	draw: func(r *rand.Rand, eta, phi, _ float64) float64 { return negBinomial2.draw(r, math.Exp(eta), phi, 0) },
}

// betaNegBinomial counts the failures before r successes, whose probability has a beta distribution.
var betaNegBinomial = &Family{
	Name: "beta_neg_binomial", Discrete: true, Support: graph.NonNegative,
	Params: []Param{{"number of successes", graph.PositiveFinite}, firstShape, secondShape},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, 1, betaNegBinomialKernel(b, y, p[0], p[1], p[2]))
		addFactorial(b, s, Constant, y)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		r, alpha, beta := p[0], p[1], p[2]
		sum := logSeries(b, []graph.Real{r, beta}, []graph.Real{b.Sum(p)}, y)
		lower := b.Min(b.Add(betaNegBinomialKernel(b, graph.Zero, r, alpha, beta), sum), graph.Zero)
		if !upper {
			return lower
		}
		// The complement has too few digits in a far tail, where a series converges quickly.
		far := b.And(b.Less(graph.Const(-1e-6), lower), b.Less(graph.Const(6), b.Max(alpha, b.Add(beta, y))))
		return b.If(far,
			func() graph.Real { return betaNegBinomialFrom(b, b.Shift(y, 1), r, alpha, beta) },
			func() graph.Real { return b.Log1mExp(lower) })
	},
	draw: func(r *rand.Rand, size, a, b float64) float64 {
		return drawPoisson(r, math.Exp(special.RandLogGamma(r, size)+special.RandLogGamma(r, b)-special.RandLogGamma(r, a)))
	},
}

// betaNegBinomialKernel returns the log of y! times the probability of y.
func betaNegBinomialKernel(b *graph.Builder, y, r, alpha, beta graph.Real) graph.Real {
	return b.Sum([]graph.Real{
		b.Apply(LogRising, r, y), b.Apply(LogRising, beta, y), b.Apply(LogRising, alpha, r),
		b.Neg(b.Apply(LogRising, b.Add(alpha, beta), b.Add(r, y))),
	})
}

// betaNegBinomialFrom returns log P(Y ≥ m). The probabilities fall off as a
// power alpha; Thomae's relation (DLMF 16.4.11) trades that for beta + m.
func betaNegBinomialFrom(b *graph.Builder, m, r, alpha, beta graph.Real) graph.Real {
	betaM, rAlpha := b.Add(beta, m), b.Add(r, alpha)
	sum := b.If(b.Less(betaM, alpha), func() graph.Real {
		direct := logSeries(b, []graph.Real{betaM, b.Add(r, m), graph.One}, []graph.Real{b.Shift(m, 1), b.Add(rAlpha, betaM)}, allTerms)
		return b.Sub(direct, logFactorial(b, m))
	}, func() graph.Real {
		traded := logSeries(b, []graph.Real{b.Sub(graph.One, beta), rAlpha, alpha}, []graph.Real{b.Add(rAlpha, m), b.Shift(alpha, 1)}, allTerms)
		return b.Sub(b.Add(traded, b.Apply(LogRising, b.Add(rAlpha, m), beta)), b.Add(b.Lgamma(betaM), b.Log(alpha)))
	})
	return b.Add(betaNegBinomialKernel(b, m, r, alpha, beta), sum)
}

var yuleSimon = &Family{
	Name: "yule_simon", Discrete: true, Support: graph.Domain{Min: 1, Max: math.Inf(1), Text: "at least 1"}, Params: []Param{shape},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, 1, b.Log(p[0]))
		s.Add(Any, -1, b.Apply(LogRising, b.Shift(p[0], 1), y))
		s.Add(Constant, 1, b.Lgamma(y))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return complementIf(b, !upper, b.Add(b.Log(y), b.Apply(Lbeta, y, b.Shift(p[0], 1))))
	},
	draw: func(r *rand.Rand, alpha, _, _ float64) float64 {
		return 1 + math.Floor(-r.ExpFloat64()/special.Log1mExp(-r.ExpFloat64()/alpha))
	},
}

// RegroupAsNegBinomialGLM follows the density of neg_binomial_2_log at n
// elements, and makes up for the different summands that Stan's
// neg_binomial_2_log_glm drops.
func (s *Summands) RegroupAsNegBinomialGLM(n int, ys, phis []graph.Real) {
	for i := 0; i < n && !s.Keeps(Constant); i++ {
		phi := At(phis, i)
		if s.Keeps(Second) {
			s.Add(Any, 1, logFactorial(s.b, At(ys, i)))
		} else {
			s.AddProduct(Any, s.b.Neg(phi), s.b.Log(phi))
		}
	}
}
