package dist

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
)

var binaryAndBounded = []*Family{bernoulli, bernoulliLogit, binomial, binomialLogit, betaBinomial, hypergeometric, discreteRange}

var (
	zeroOrOne   = graph.Domain{Min: 0, Max: 1, Text: "0 or 1"}
	probability = Param{"probability", graph.Probability}
	trials      = Param{"number of trials", graph.NonNegative}
)

// belowTop returns a tail of a distribution whose largest value is top; tail need only work below that.
func belowTop(b *graph.Builder, y, top graph.Real, upper bool, tail func() graph.Real) graph.Real {
	return b.If(b.Less(y, top), tail, func() graph.Real { return logIndicator(!upper) })
}

func drawBernoulli(r *rand.Rand, theta, _, _ float64) float64 {
	if r.Float64() < theta {
		return 1
	}
	return 0
}

var bernoulli = &Family{
	Name: "bernoulli", Discrete: true, Support: zeroOrOne, Params: []Param{probability},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, 1, b.If(y, func() graph.Real { return b.Log(p[0]) }, func() graph.Real { return b.Log1m(p[0]) }))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return belowTop(b, y, graph.One, upper, func() graph.Real {
			if upper {
				return b.Log(p[0])
			}
			return b.Log1m(p[0])
		})
	},
	draw: drawBernoulli,
}

var bernoulliLogit = &Family{
	Name: "bernoulli_logit", Discrete: true, Support: zeroOrOne, Params: []Param{{"log odds", graph.Number}},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, -1, b.Log1pExp(b.Times(b.Shift(b.Scale(-2, y), 1), p[0])))
	},
	draw: func(r *rand.Rand, alpha, _, _ float64) float64 {
		return drawBernoulli(r, special.InvLogit(alpha), 0, 0)
	},
}

// addArrangements checks y successes against n trials, adds their binomial coefficient and returns the failures.
func addArrangements(b *graph.Builder, s *Summands, name string, y, n graph.Real) graph.Real {
	failures := b.Sub(n, y)
	b.Check(failures, graph.NonNegative, name, "trials minus successes")
	if s.Keeps(Constant) {
		s.Add(Constant, 1, b.Apply(Lchoose, n, y))
	}
	return failures
}

var binomial = &Family{
	Name: "binomial", Discrete: true, IntegerParams: 1, Support: graph.NonNegative, Params: []Param{trials, probability},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.AddCount(Any, addArrangements(b, s, "binomial", y, p[0]), b.Log1m(p[1]))
		s.AddCount(Any, y, b.Log(p[1]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return belowTop(b, y, p[0], upper, func() graph.Real {
			return logBetaTail(b, b.Shift(y, 1), b.Sub(p[0], y), b.Logit(p[1]), !upper)
		})
	},
	draw: func(r *rand.Rand, n, theta, _ float64) float64 { return special.RandBinomial(r, n, theta) },
}

var binomialLogit = &Family{
	Name: "binomial_logit", Discrete: true, IntegerParams: 1, Support: graph.NonNegative, Params: []Param{trials, {"log odds", graph.Finite}},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		addArrangements(b, s, "binomial_logit", y, p[0])
		s.AddProduct(Any, y, p[1])
		s.AddProduct(Any, b.Neg(p[0]), b.Log1pExp(p[1]))
	},
	draw: func(r *rand.Rand, n, alpha, _ float64) float64 {
		return special.RandBinomial(r, n, special.InvLogit(alpha))
	},
}

var betaBinomial = &Family{
	Name: "beta_binomial", Discrete: true, IntegerParams: 1, Support: graph.NonNegative, variate: graph.Number,
	Params: []Param{trials, firstShape, secondShape},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		y = s.within(between(b, graph.Zero, y, p[0]), y, graph.Zero)
		s.Add(Any, 1, b.Apply(LogRising, p[2], addArrangements(b, s, "beta_binomial", y, p[0])))
		s.Add(Any, 1, b.Apply(LogRising, p[1], y))
		s.Add(Any, -1, b.Apply(LogRising, b.Add(p[1], p[2]), p[0]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return belowTop(b, y, p[0], upper, func() graph.Real {
			last, n, alpha, beta := y, p[0], p[1], p[2]
			if upper { // count the failures instead
				last, alpha, beta = b.Sub(b.Shift(n, -1), y), beta, alpha
			}
			first := b.Sub(b.Apply(LogRising, beta, n), b.Apply(LogRising, b.Add(alpha, beta), n))
			rest := logSeries(b, []graph.Real{b.Neg(n), alpha}, []graph.Real{b.Sub(b.Sub(graph.One, n), beta)}, last)
			return b.Min(b.Add(first, rest), graph.Zero)
		})
	},
	draw: func(r *rand.Rand, n, a, b float64) float64 {
		return special.RandBinomial(r, n, special.RandBeta(r, a, b))
	},
}

// hypergeometric counts the successes among draws without replacement.
var hypergeometric = &Family{
	Name: "hypergeometric", Discrete: true, IntegerParams: 3, Support: graph.NonNegative,
	Params: []Param{{"number of draws", graph.NonNegative}, {"number of successes", graph.NonNegative}, {"number of failures", graph.NonNegative}},
	relate: func(b *graph.Builder, name string, p []graph.Real) {
		b.Require(b.LessEqual(p[0], b.Add(p[1], p[2])), name, "there are more draws than successes and failures together")
	},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		failures := b.Sub(p[0], y)
		b.Require(b.And(b.LessEqual(y, p[1]), between(b, graph.Zero, failures, p[2])), "hypergeometric", "the variate is not a possible number of successes")
		s.Add(Constant, 1, b.Add(b.Apply(Lchoose, p[1], y), b.Apply(Lchoose, p[2], failures)))
		s.Add(Constant, -1, b.Apply(Lchoose, b.Add(p[1], p[2]), p[0]))
	},
	draw: special.RandHypergeometric,
}

var discreteRange = &Family{
	Name: "discrete_range", Discrete: true, IntegerParams: 2, Support: integers, Params: bounds,
	relate: func(b *graph.Builder, name string, p []graph.Real) {
		b.Check(b.Sub(p[1], p[0]), graph.NonNegative, name, "upper bound minus lower bound")
	},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.within(between(b, p[0], y, p[1]), y, y)
		s.Add(Constant, -1, b.Log1p(b.Sub(p[1], p[0])))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return uniformTail(b, y, b.Shift(p[0], -1), p[1], upper)
	},
	draw: func(r *rand.Rand, low, high, _ float64) float64 { return low + math.Floor((high-low+1)*r.Float64()) },
}
