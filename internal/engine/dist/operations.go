package dist

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// partial builds a derivative from an operation's arguments and its result.
type partial func(b *graph.Builder, x [3]graph.Real, result graph.Real) graph.Real

// define adds an operation with one partial per argument; nil stands for an integer argument.
func define(d graph.Definition, partials ...partial) graph.Op {
	if len(partials) > 0 {
		d.Partial = func(b *graph.Builder, x [3]graph.Real, result graph.Real, i int) graph.Real {
			if partials[i] == nil {
				return graph.Zero
			}
			return partials[i](b, x, result)
		}
	}
	return graph.Define(d)
}

func define3(name string, f func(x, y, z float64) float64, partials ...partial) graph.Op {
	return define(graph.Definition{Name: name, Eval: f}, partials...)
}

func define2(name string, f func(x, y float64) float64, partials ...partial) graph.Op {
	return define3(name, ofTwo(f), partials...)
}

func define1(name string, f func(x float64) float64, derivative func(b *graph.Builder, x, result graph.Real) graph.Real) graph.Op {
	return graph.Define(graph.Unary(name, f, nil, derivative))
}

// slope is a partial that another operation computes from the same arguments.
func slope(op graph.Op) partial {
	return func(b *graph.Builder, x [3]graph.Real, _ graph.Real) graph.Real { return b.Apply(op, x[:]...) }
}

func logStdNormal(b *graph.Builder, z graph.Real) graph.Real {
	return b.Shift(b.Scale(-0.5, b.Square(z)), -special.LogSqrt2Pi)
}

// The gamma and beta functions, with the arguments of their namesakes in package special.
var (
	digammaRise = define(digammaRiseForms)
	LogRising   = define(logRisingForms, slope(digammaRise),
		func(b *graph.Builder, x [3]graph.Real, _ graph.Real) graph.Real { return b.Digamma(b.Add(x[0], x[1])) })
	Lbeta = define(lbetaForms,
		func(b *graph.Builder, x [3]graph.Real, _ graph.Real) graph.Real {
			return b.Neg(b.Apply(digammaRise, x[0], x[1]))
		},
		func(b *graph.Builder, x [3]graph.Real, _ graph.Real) graph.Real {
			return b.Neg(b.Apply(digammaRise, x[1], x[0]))
		})
	Lchoose = define(lchooseForms,
		func(b *graph.Builder, x [3]graph.Real, _ graph.Real) graph.Real {
			return b.Apply(digammaRise, b.Shift(b.Sub(x[0], x[1]), 1), x[1])
		},
		func(b *graph.Builder, x [3]graph.Real, _ graph.Real) graph.Real {
			return b.Sub(b.Digamma(b.Shift(b.Sub(x[0], x[1]), 1)), b.Digamma(b.Shift(x[1], 1)))
		})
	LogGammaP = define(gammaPForms, slope(define(gammaPSlopeForms)), gammaHazard)
	LogGammaQ = define(gammaQForms, slope(define(gammaQSlopeForms)),
		func(b *graph.Builder, x [3]graph.Real, result graph.Real) graph.Real {
			return b.Neg(gammaHazard(b, x, result))
		})
	logBetaKernel = define(betaKernelForms)
	incBetaSlopeA = define(incBetaAForms)
	incBetaSlopeB = define(incBetaBForms)
	LogIncBeta    = define(incBetaForms, slope(incBetaSlopeA), slope(incBetaSlopeB),
		func(b *graph.Builder, x [3]graph.Real, result graph.Real) graph.Real {
			return b.Exp(b.Sub(b.Apply(logBetaKernel, x[:]...), result))
		})
	InvIncBeta = define3("inv_inc_beta", special.InvIncBeta, betaQuantileSlope(incBetaSlopeA), betaQuantileSlope(incBetaSlopeB), inverseBetaDensity)
)

// gammaHazard returns the gamma density over the probability of a tail; 0 at the ends.
func gammaHazard(b *graph.Builder, x [3]graph.Real, logTail graph.Real) graph.Real {
	logDensity := b.Sub(b.Mul(b.Shift(x[0], -1), b.Log(x[1])), b.Add(x[1], b.Lgamma(x[0])))
	inside := between(b, graph.Const(graph.PositiveFinite.Min), x[1], graph.Const(graph.PositiveFinite.Max))
	return b.Select(inside, b.Exp(b.Sub(logDensity, logTail)), graph.Zero)
}

func inverseBetaDensity(b *graph.Builder, x [3]graph.Real, q graph.Real) graph.Real {
	return b.Div(b.Mul(q, b.Sub(graph.One, q)), b.Exp(b.Apply(logBetaKernel, x[0], x[1], b.Logit(q))))
}

// betaQuantileSlope differentiates I(a, b, q) = p implicitly.
func betaQuantileSlope(logSlope graph.Op) partial {
	return func(b *graph.Builder, x [3]graph.Real, q graph.Real) graph.Real {
		slope := b.Neg(b.Mul(b.Mul(x[2], b.Apply(logSlope, x[0], x[1], b.Logit(q))), inverseBetaDensity(b, x, q)))
		return b.Select(b.Mul(q, b.Sub(graph.One, q)), slope, graph.Zero) // the ends do not move
	}
}

// The Bessel functions, of an order and then an argument. Only LogBesselI takes a real order.
var (
	BesselJ    = defineBessel("bessel_j", special.BesselJ, 1, -1)
	BesselY    = defineBessel("bessel_y", special.BesselY, 1, -1)
	BesselI    = defineBessel("bessel_i", special.BesselI, 1, 1)
	BesselK    = defineBessel("bessel_k", special.BesselK, -1, -1)
	LogBesselI = define2("log_bessel_i", special.LogBesselI, slope(define2("log_bessel_i_slope", special.LogBesselISlope)),
		slope(define2("log_bessel_i_growth", func(v, x float64) float64 {
			if v == 0 {
				return special.BesselIRatio(v, x)
			}
			return special.BesselIRatio(v, x) + v/x
		})))
)

// defineBessel takes the signs that the neighbouring orders have in the derivative (DLMF 10.6.1, 10.29.1).
func defineBessel(name string, f func(n, x float64) float64, below, above float64) graph.Op {
	return define2(name, f, nil, slope(define2(name+"_slope", func(n, x float64) float64 {
		return (below*f(n-1, x) + above*f(n+1, x)) / 2
	})))
}

// Inverse functions and Owen's T.
var (
	LambertW0  = define1("lambert_w0", special.LambertW0, lambertSlope)
	LambertWm1 = define1("lambert_wm1", special.LambertWm1, lambertSlope)
	InvLogPhi  = define1("inv_log_Phi", special.InvLogPhi, func(b *graph.Builder, logP, z graph.Real) graph.Real {
		return b.Exp(b.Sub(logP, logStdNormal(b, z)))
	})
	OwensT = define2("owens_t", special.OwensT,
		slope(define2("owens_t_slope", func(h, a float64) float64 {
			return -math.Exp(-h*h/2-special.LogSqrt2Pi) * math.Erf(a*h/math.Sqrt2) / 2
		})),
		func(b *graph.Builder, x [3]graph.Real, _ graph.Real) graph.Real {
			return b.Exp(logOwenIntegrand(b, x[0], x[1]))
		})
)

func lambertSlope(b *graph.Builder, x, w graph.Real) graph.Real { return b.Inv(b.Add(x, b.Exp(w))) }

func logOwenIntegrand(b *graph.Builder, h, a graph.Real) graph.Real {
	spread := b.Shift(b.Square(a), 1)
	return b.Shift(b.Sub(b.Mul(b.Scale(-0.5, b.Square(h)), spread), b.Log(spread)), -special.Log2Pi)
}

// Distribution functions that are not compositions of the above.
var (
	logStudentCDF = define(studentForms,
		func(b *graph.Builder, x [3]graph.Real, result graph.Real) graph.Real {
			kernel := b.Mul(b.Scale(-0.5, b.Shift(x[1], 1)), b.Log1p(b.Div(b.Square(x[0]), x[1])))
			return b.Exp(b.Sub(b.Add(kernel, logStudentHeight(b, x[1])), b.Shift(result, special.LogPi/2)))
		},
		slope(define(studentSlopeForms)))
	logCauchyCDF = define1("log_cauchy_cdf", special.LogCauchyCDF, func(b *graph.Builder, t, result graph.Real) graph.Real {
		return b.Div(b.Exp(b.Neg(result)), b.Scale(math.Pi, b.Shift(b.Square(t), 1)))
	})
	logSkewNormalCDF = define2("log_skew_normal_cdf", special.LogSkewNormalCDF,
		func(b *graph.Builder, x [3]graph.Real, result graph.Real) graph.Real {
			return b.Scale(2, b.Exp(b.Sub(b.Add(logStdNormal(b, x[0]), b.LogPhi(b.Mul(x[0], x[1]))), result)))
		},
		func(b *graph.Builder, x [3]graph.Real, result graph.Real) graph.Real {
			return b.Scale(-2, b.Exp(b.Sub(logOwenIntegrand(b, x[0], x[1]), result)))
		})
	logVonMisesCDF = define2("log_von_mises_cdf", special.LogVonMisesCDF,
		slope(define2("von_mises_hazard", func(x, kappa float64) float64 {
			return math.Exp(kappa*math.Cos(x) - special.Log2Pi - special.LogBesselI(0, kappa) - special.LogVonMisesCDF(x, kappa))
		})),
		slope(define2("log_von_mises_cdf_slope", special.LogVonMisesCDFSlope)))
	// wrapAngle moves an angle into [-π, π].
	wrapAngle = define1("wrap_angle", func(x float64) float64 { return math.Remainder(x, 2*math.Pi) },
		func(*graph.Builder, graph.Real, graph.Real) graph.Real { return graph.One })
)

// logGammaTail returns log Q(a, x) if upper, and log P(a, x) otherwise.
func logGammaTail(b *graph.Builder, a, x graph.Real, upper bool) graph.Real {
	switch {
	case a == graph.One: // as for counts that are truncated at 0
		return complementIf(b, !upper, b.Neg(x))
	case upper:
		return b.Apply(LogGammaQ, a, x)
	}
	return b.Apply(LogGammaP, a, x)
}

// logBetaTail returns a log tail of the beta distribution at a logit.
func logBetaTail(b *graph.Builder, alpha, beta, logit graph.Real, upper bool) graph.Real {
	switch {
	case beta == graph.One:
		return complementIf(b, upper, b.Mul(alpha, b.LogInvLogit(logit)))
	case alpha == graph.One:
		return logBetaTail(b, beta, alpha, b.Neg(logit), !upper)
	case upper:
		return b.Apply(LogIncBeta, beta, alpha, b.Neg(logit))
	}
	return b.Apply(LogIncBeta, alpha, beta, logit)
}

func logFactorial(b *graph.Builder, n graph.Real) graph.Real { return b.Lgamma(b.Shift(n, 1)) }

// Sin and Cos are the circular functions.
var Sin, Cos graph.Op

func init() {
	sin := graph.Unary("sin", math.Sin, vec.Sin, func(b *graph.Builder, x, _ graph.Real) graph.Real { return b.Apply(Cos, x) })
	cos := graph.Unary("cos", math.Cos, vec.Cos, func(b *graph.Builder, x, _ graph.Real) graph.Real { return b.Neg(b.Apply(Sin, x)) })
	sin.Gentle, cos.Gentle = true, true
	Sin, Cos = graph.Define(sin), graph.Define(cos)
}
