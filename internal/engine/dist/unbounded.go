package dist

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
)

var unbounded = []*Family{
	normal, stdNormal, studentT, cauchy, doubleExponential, skewDoubleExponential, logistic, gumbel, skewNormal, expModNormal,
}

var (
	location = Param{"location", graph.Finite}
	scale    = Param{"scale", graph.PositiveFinite}
	shape    = Param{"shape", graph.PositiveFinite}
	rate     = Param{"rate", graph.PositiveFinite}
	freedom  = Param{"degrees of freedom", graph.PositiveFinite}
	// wideScale may be infinite.
	wideScale = Param{"scale", graph.Positive}
)

// standardize multiplies by the inverse scale, which elements can share.
func standardize(b *graph.Builder, y, mu, sigma graph.Real) graph.Real {
	return b.Mul(b.Sub(y, mu), b.Inv(sigma))
}

var normal = &Family{
	Name: "normal", Support: graph.Number, Params: []Param{location, wideScale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, -0.5, b.Square(standardize(b, y, p[0], p[1])))
		s.Add(Second, -1, b.Log(p[1]))
		s.Add(Constant, -special.LogSqrt2Pi, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return b.LogPhi(negateIf(b, upper, standardize(b, y, p[0], p[1])))
	},
	draw: func(r *rand.Rand, mu, sigma, _ float64) float64 { return mu + sigma*r.NormFloat64() },
}

var stdNormal = &Family{
	Name: "std_normal", Support: graph.Number,
	density: func(b *graph.Builder, s *Summands, y graph.Real, _ []graph.Real) {
		s.Add(Any, -0.5, b.Square(y))
		s.Add(Constant, -special.LogSqrt2Pi, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, _ []graph.Real, upper bool) graph.Real {
		return b.LogPhi(negateIf(b, upper, y))
	},
	draw: func(r *rand.Rand, _, _, _ float64) float64 { return r.NormFloat64() },
}

var studentT = &Family{
	Name: "student_t", Support: graph.Number, Params: []Param{freedom, location, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		spread := b.Mul(b.Square(b.Sub(y, p[1])), b.Inv(b.Mul(p[0], b.Square(p[2]))))
		s.AddProduct(Any, b.Scale(-0.5, b.Shift(p[0], 1)), b.Log1p(spread))
		if s.Keeps(First) {
			s.Add(First, 1, logStudentHeight(b, p[0]))
		}
		s.Add(Third, -1, b.Log(p[2]))
		s.Add(Constant, -special.LogPi/2, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return b.Apply(logStudentCDF, negateIf(b, upper, standardize(b, y, p[1], p[2])), p[0])
	},
	draw: func(r *rand.Rand, nu, mu, sigma float64) float64 {
		return mu + sigma*r.NormFloat64()*math.Sqrt(nu/2/special.RandGamma(r, nu/2))
	},
}

// logStudentHeight returns the log of √π times the density of Student's t at 0.
func logStudentHeight(b *graph.Builder, nu graph.Real) graph.Real {
	return b.Sub(b.Apply(LogRising, b.Scale(0.5, nu), graph.Const(0.5)), b.Scale(0.5, b.Log(nu)))
}

var cauchy = &Family{
	Name: "cauchy", Support: graph.Number, Params: []Param{location, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, -1, b.Log1p(b.Square(standardize(b, y, p[0], p[1]))))
		s.Add(Second, -1, b.Log(p[1]))
		s.Add(Constant, -special.LogPi, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return b.Apply(logCauchyCDF, negateIf(b, upper, standardize(b, y, p[0], p[1])))
	},
	draw: func(r *rand.Rand, mu, sigma, _ float64) float64 {
		return mu + sigma*math.Tan(math.Pi*(special.RandOpenUnit(r)-0.5))
	},
}

var doubleExponential = &Family{
	Name: "double_exponential", Support: graph.Number, variate: graph.Finite, Params: []Param{location, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, -1, b.Abs(standardize(b, y, p[0], p[1])))
		s.Add(Second, -1, b.Log(p[1]))
		s.Add(Constant, -math.Ln2, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return skewDoubleExponential.tail(b, y, []graph.Real{p[0], p[1], graph.Const(0.5)}, upper)
	},
	draw: func(r *rand.Rand, mu, sigma, _ float64) float64 { return skewDoubleExponential.draw(r, mu, sigma, 0.5) },
}

// skewDoubleExponential has its skewness as the probability below its location.
var skewDoubleExponential = &Family{
	Name: "skew_double_exponential", Support: graph.Number, Params: []Param{location, scale, {"skewness", graph.Probability}},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		z := standardize(b, y, p[0], p[1])
		s.Add(Any, -2, b.Mul(z, b.Sub(p[2], b.Less(z, graph.Zero))))
		s.Add(Second, -1, b.Log(p[1]))
		s.Add(Third, 1, b.Add(b.Log(p[2]), b.Log1m(p[2])))
		s.Add(Constant, math.Ln2, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		z, below, above := standardize(b, y, p[0], p[1]), p[2], b.Sub(graph.One, p[2])
		if upper {
			z, below, above = b.Neg(z), above, below
		}
		return b.If(b.Less(z, graph.Zero),
			func() graph.Real { return b.Add(b.Log(below), b.Mul(b.Scale(2, above), z)) },
			func() graph.Real { return b.Log1m(b.Mul(above, b.Exp(b.Mul(b.Scale(-2, below), z)))) })
	},
	draw: func(r *rand.Rand, mu, sigma, tau float64) float64 {
		if r.Float64() < tau {
			return mu - sigma*r.ExpFloat64()/(2*(1-tau))
		}
		return mu + sigma*r.ExpFloat64()/(2*tau)
	},
}

var logistic = &Family{
	Name: "logistic", Support: graph.Number, variate: graph.Finite, Params: []Param{location, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		z := standardize(b, y, p[0], p[1])
		s.Add(Any, 1, z)
		s.Add(Any, -2, b.Log1pExp(z))
		s.Add(Second, -1, b.Log(p[1]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return b.LogInvLogit(negateIf(b, upper, standardize(b, y, p[0], p[1])))
	},
	draw: func(r *rand.Rand, mu, sigma, _ float64) float64 {
		u := special.RandOpenUnit(r)
		return mu + sigma*math.Log(u/(1-u))
	},
}

var gumbel = &Family{
	Name: "gumbel", Support: graph.Number, Params: []Param{location, wideScale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		minusZ := standardize(b, p[0], y, p[1])
		s.Add(Any, 1, b.Sub(minusZ, b.Exp(minusZ)))
		s.Add(Second, -1, b.Log(p[1]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return extremeTail(b, standardize(b, p[0], y, p[1]), upper)
	},
	draw: func(r *rand.Rand, mu, beta, _ float64) float64 { return mu - beta*math.Log(r.ExpFloat64()) },
}

// extremeTail returns the log of exp(-exp(x)), or of its complement, which is x
// itself long before exp(x) underflows.
func extremeTail(b *graph.Builder, x graph.Real, complement bool) graph.Real {
	if !complement {
		return b.Neg(b.Exp(x))
	}
	floor := graph.Const(-40)
	return b.Select(b.Less(x, floor), x, b.Log1mExp(b.Neg(b.Exp(b.Max(x, floor)))))
}

var skewNormal = &Family{
	Name: "skew_normal", Support: graph.Number, Params: []Param{location, wideScale, {"shape", graph.Finite}},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		z := standardize(b, y, p[0], p[1])
		s.Add(Any, 1, b.LogPhi(b.Mul(p[2], z)))
		s.Add(Any, math.Ln2, graph.One)
		s.Add(Variate|First|Second, -0.5, b.Square(z))
		s.Add(Second, -1, b.Log(p[1]))
		s.Add(Constant, -special.LogSqrt2Pi, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return b.Apply(logSkewNormalCDF, negateIf(b, upper, standardize(b, y, p[0], p[1])), negateIf(b, upper, p[2]))
	},
	draw: func(r *rand.Rand, mu, sigma, alpha float64) float64 {
		return mu + sigma*(alpha*math.Abs(r.NormFloat64())+r.NormFloat64())/math.Hypot(1, alpha)
	},
}

// expModNormal is the sum of a normal and an exponential variable.
var expModNormal = &Family{
	Name: "exp_mod_normal", Support: graph.Number, Params: []Param{location, scale, rate}, tailInside: true,
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, 1, expModExcess(b, y, p))
		s.Add(Any, math.Ln2, graph.One)
		s.Add(Third, 1, b.Log(p[2]))
		s.Add(Constant, -math.Ln2, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		if upper {
			return b.LogSumExp(normal.tail(b, y, p, upper), expModExcess(b, y, p))
		}
		return b.LogDiffExp(normal.tail(b, y, p, upper), expModExcess(b, y, p))
	},
	draw: func(r *rand.Rand, mu, sigma, lambda float64) float64 {
		return mu + sigma*r.NormFloat64() + r.ExpFloat64()/lambda
	},
}

// expModExcess returns the log probability that the exponential part carries the sum past y.
func expModExcess(b *graph.Builder, y graph.Real, p []graph.Real) graph.Real {
	z, v := standardize(b, y, p[0], p[1]), b.Mul(p[1], p[2])
	return b.Add(b.Mul(v, b.Sub(b.Scale(0.5, v), z)), b.LogPhi(b.Sub(z, v)))
}
