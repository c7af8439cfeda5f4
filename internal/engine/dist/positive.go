package dist

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
)

var positive = []*Family{
	lognormal, exponential, gamma, invGamma, chiSquare, invChiSquare, scaledInvChiSquare,
	weibull, frechet, rayleigh, loglogistic, pareto, paretoType2,
}

func logRatio(b *graph.Builder, x, y graph.Real) graph.Real { return b.Sub(b.Log(x), b.Log(y)) }

// aboveZero makes the density zero unless y is positive.
func aboveZero(b *graph.Builder, s *Summands, y graph.Real) graph.Real {
	return s.within(b.Less(graph.Zero, y), y, graph.One)
}

var lognormal = &Family{
	Name: "lognormal", Support: graph.NonNegative, Params: []Param{location, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		logY := b.Log(aboveZero(b, s, y))
		s.Add(Any, -0.5, b.Square(standardize(b, logY, p[0], p[1])))
		s.Add(Any, -special.LogSqrt2Pi, graph.One)
		s.Add(Second, -1, b.Log(p[1]))
		s.Add(Variate, -1, logY)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return normal.tail(b, b.Log(y), p, upper)
	},
	draw: func(r *rand.Rand, mu, sigma, _ float64) float64 { return math.Exp(mu + sigma*r.NormFloat64()) },
}

var exponential = &Family{
	Name: "exponential", Support: graph.NonNegative, Params: []Param{rate},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.AddProduct(Any, b.Neg(p[0]), y)
		s.Add(First, 1, b.Log(p[0]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return complementIf(b, !upper, b.Mul(p[0], b.Neg(y)))
	},
	draw: func(r *rand.Rand, beta, _, _ float64) float64 { return r.ExpFloat64() / beta },
}

var gamma = &Family{
	Name: "gamma", Support: graph.NonNegative, variate: graph.PositiveFinite, Params: []Param{shape, rate},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(First, -1, b.Lgamma(p[0]))
		s.AddProduct(First|Second, p[0], b.Log(p[1]))
		s.AddProduct(Variate|First, b.Shift(p[0], -1), b.Log(y))
		s.AddProduct(Variate|Second, b.Neg(y), p[1])
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return logGammaTail(b, p[0], b.Mul(p[1], y), upper)
	},
	draw: func(r *rand.Rand, alpha, beta, _ float64) float64 { return special.RandGamma(r, alpha) / beta },
}

var invGamma = &Family{
	Name: "inv_gamma", Support: graph.NonNegative, variate: graph.Number, Params: []Param{shape, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		y = aboveZero(b, s, y)
		s.Add(First, -1, b.Lgamma(p[0]))
		s.AddProduct(First|Second, p[0], b.Log(p[1]))
		s.AddProduct(Variate|First, b.Sub(graph.Const(-1), p[0]), b.Log(y))
		s.AddProduct(Variate|Second, b.Div(graph.Const(-1), y), p[1])
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return logGammaTail(b, p[0], b.Div(p[1], y), !upper)
	},
	draw: func(r *rand.Rand, alpha, beta, _ float64) float64 { return beta / special.RandGamma(r, alpha) },
}

// halves returns the gamma parameters of a chi-square distribution.
func halves(b *graph.Builder, nu graph.Real) []graph.Real {
	return []graph.Real{b.Scale(0.5, nu), graph.Const(0.5)}
}

func addChiSquareHeight(b *graph.Builder, s *Summands, nu graph.Real) {
	s.Add(First, -math.Ln2/2, nu)
	s.Add(First, -1, b.Lgamma(b.Scale(0.5, nu)))
}

var chiSquare = &Family{
	Name: "chi_square", Support: graph.NonNegative, Params: []Param{freedom},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		addChiSquareHeight(b, s, p[0])
		s.AddProduct(Any, b.Shift(b.Scale(0.5, p[0]), -1), b.Log(y))
		s.Add(Variate, -0.5, y)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return gamma.tail(b, y, halves(b, p[0]), upper)
	},
	draw: func(r *rand.Rand, nu, _, _ float64) float64 { return 2 * special.RandGamma(r, nu/2) },
}

var invChiSquare = &Family{
	Name: "inv_chi_square", Support: graph.NonNegative, variate: graph.Number, Params: []Param{freedom},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		y = aboveZero(b, s, y)
		addChiSquareHeight(b, s, p[0])
		s.AddProduct(Any, b.Shift(b.Scale(-0.5, p[0]), -1), b.Log(y))
		s.Add(Variate, -0.5, b.Inv(y))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return invGamma.tail(b, y, halves(b, p[0]), upper)
	},
	draw: func(r *rand.Rand, nu, _, _ float64) float64 { return 0.5 / special.RandGamma(r, nu/2) },
}

var scaledInvChiSquare = &Family{
	Name: "scaled_inv_chi_square", Support: graph.NonNegative, variate: graph.Number, Params: []Param{freedom, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		y = aboveZero(b, s, y)
		half := b.Scale(0.5, p[0])
		s.Add(First, 1, b.Sub(b.Mul(half, b.Log(half)), b.Lgamma(half)))
		s.AddProduct(First|Second, p[0], b.Log(p[1]))
		s.AddProduct(Variate|First, b.Sub(graph.Const(-1), half), b.Log(y))
		s.AddProduct(Any, b.Div(graph.Const(-1), y), b.Mul(half, b.Square(p[1])))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		half := b.Scale(0.5, p[0])
		return invGamma.tail(b, y, []graph.Real{half, b.Mul(half, b.Square(p[1]))}, upper)
	},
	draw: func(r *rand.Rand, nu, sigma, _ float64) float64 {
		return nu / 2 * sigma * sigma / special.RandGamma(r, nu/2)
	},
}

// addWeibull adds the density of the Weibull (sign 1) or Fréchet (sign -1) distribution.
func addWeibull(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real, sign float64) {
	power := b.Scale(sign, p[0])
	s.Add(Any, -1, b.Exp(b.Mul(power, logRatio(b, y, p[1]))))
	s.Add(First, 1, b.Log(p[0]))
	s.AddProduct(Variate|First, b.Shift(power, -1), b.Log(y))
	s.AddProduct(First|Second, b.Neg(power), b.Log(p[1]))
}

var weibull = &Family{
	Name: "weibull", Support: graph.NonNegative, variate: graph.Finite, Params: []Param{shape, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		addWeibull(b, s, s.within(b.LessEqual(graph.Zero, y), y, graph.One), p, 1)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return extremeTail(b, b.Mul(p[0], logRatio(b, y, p[1])), !upper)
	},
	draw: func(r *rand.Rand, alpha, sigma, _ float64) float64 { return sigma * math.Pow(r.ExpFloat64(), 1/alpha) },
}

var frechet = &Family{
	Name: "frechet", Support: graph.NonNegative, variate: graph.Positive, Params: []Param{shape, scale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		addWeibull(b, s, y, p, -1)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return extremeTail(b, b.Mul(p[0], logRatio(b, p[1], y)), upper)
	},
	draw: func(r *rand.Rand, alpha, sigma, _ float64) float64 { return weibull.draw(r, -alpha, sigma, 0) },
}

var rayleigh = &Family{
	Name: "rayleigh", Support: graph.NonNegative, variate: graph.Positive, Params: []Param{wideScale},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.Add(Any, -0.5, b.Square(standardize(b, y, graph.Zero, p[0])))
		s.Add(First, -2, b.Log(p[0]))
		s.Add(Variate, 1, b.Log(y))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return complementIf(b, !upper, b.Scale(-0.5, b.Square(b.Div(y, p[0]))))
	},
	draw: func(r *rand.Rand, sigma, _, _ float64) float64 { return sigma * math.Sqrt(2*r.ExpFloat64()) },
}

var loglogistic = &Family{
	Name: "loglogistic", Support: graph.NonNegative, variate: graph.PositiveFinite, Params: []Param{scale, shape},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.AddProduct(Any, b.Shift(p[1], -1), b.Log(y))
		s.Add(Any, -2, b.Log1pExp(b.Mul(p[1], logRatio(b, y, p[0]))))
		s.Add(First|Second, 1, b.Log(p[1]))
		s.AddProduct(First|Second, b.Neg(p[1]), b.Log(p[0]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return b.LogInvLogit(b.Mul(negateIf(b, upper, p[1]), logRatio(b, y, p[0])))
	},
	draw: func(r *rand.Rand, alpha, beta, _ float64) float64 {
		return alpha * math.Exp(logistic.draw(r, 0, 1/beta, 0))
	},
}

var pareto = &Family{
	Name: "pareto", Support: graph.NonNegative, variate: graph.Number, Params: []Param{{"minimum", graph.PositiveFinite}, shape},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		y = s.within(b.Exact(b.LessEqual(p[0], y)), y, graph.One)
		s.Add(Second, 1, b.Log(p[1]))
		s.AddProduct(Variate|Second, b.Sub(graph.Const(-1), p[1]), b.Log(y))
		s.AddProduct(First|Second, p[1], b.Log(p[0]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return b.If(b.Less(y, p[0]),
			func() graph.Real { return logIndicator(upper) },
			func() graph.Real { return complementIf(b, !upper, b.Mul(p[1], logRatio(b, p[0], y))) })
	},
	draw: func(r *rand.Rand, minimum, alpha, _ float64) float64 { return minimum * math.Exp(r.ExpFloat64()/alpha) },
}

var paretoType2 = &Family{
	Name: "pareto_type_2", Support: graph.Number, Params: []Param{location, scale, shape},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.AddProduct(Any, b.Sub(graph.Const(-1), p[2]), lomaxExcess(b, y, p))
		s.Add(Second, -1, b.Log(p[1]))
		s.Add(Third, 1, b.Log(p[2]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return complementIf(b, !upper, b.Mul(b.Neg(p[2]), lomaxExcess(b, y, p)))
	},
	draw: func(r *rand.Rand, mu, lambda, alpha float64) float64 {
		return mu + lambda*math.Expm1(r.ExpFloat64()/alpha)
	},
}

func lomaxExcess(b *graph.Builder, y graph.Real, p []graph.Real) graph.Real {
	b.Check(b.Sub(y, p[0]), graph.NonNegative, "pareto_type_2", "variate minus location")
	return b.Log1p(standardize(b, y, p[0], p[1]))
}
