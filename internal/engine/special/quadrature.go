package special

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

// negligible is a drop in a log integrand beyond which nothing is added to the integral.
const negligible = 40

type rule struct{ nodes, weights [48]float64 }

var legendre = sync.OnceValue(func() *rule {
	r := new(rule)
	quad.Legendre{}.FixedLocations(r.nodes[:], r.weights[:], 0, 1)
	return r
})

// integrate returns the integral of a smooth f over [0, width].
func integrate(width float64, f func(float64) float64) float64 {
	r, sum := legendre(), 0.0
	for i, node := range r.nodes {
		sum += r.weights[i] * f(node*width)
	}
	return sum * width
}

// OwensT returns Owen's T function, the integral over [0, a] of exp(-h²(1+x²)/2)/(2π(1+x²)).
func OwensT(h, a float64) float64 {
	h = math.Abs(h)
	switch {
	case a < 0:
		return -OwensT(h, -a)
	case h == 0:
		return math.Atan(a) / (2 * math.Pi)
	case math.IsInf(h, 1) && a >= 0:
		return 0
	case a > 1: // Owen (1956), eq. 2.3, written in upper tails so that they do not cancel
		return (Phi(h)*Phi(-a*h)+Phi(a*h)*Phi(-h))/2 - OwensT(a*h, 1/a)
	}
	width := math.Min(a, math.Sqrt(2*negligible)/h)
	area := integrate(width, func(x float64) float64 { return Exp(-h*x*h*x/2) / (1 + x*x) })
	return Exp(-h*h/2) * area / (2 * math.Pi)
}

// LogSkewNormalCDF returns log(Phi(z) - 2·OwensT(z, alpha)), also where the two cancel.
func LogSkewNormalCDF(z, alpha float64) float64 {
	switch {
	case math.IsNaN(z + 0*alpha):
		return math.NaN()
	case z > 0:
		return Log1mExp(LogSkewNormalCDF(-z, -alpha))
	case math.IsInf(z*z, 1):
		return math.Inf(-1)
	case alpha < 0:
		twice := math.Ln2 + LogPhi(z)
		return twice + Log1mExp(math.Min(LogSkewNormalCDF(z, -alpha)-twice, -math.Ln2))
	case -z*math.Max(alpha, 1) < 1:
		return Log(Phi(z) - 2*OwensT(z, alpha))
	}
	// The difference is Owen's integral from alpha to infinity.
	cutoff := 2 * negligible / (z * z)
	width := cutoff / (alpha + math.Sqrt(alpha*alpha+cutoff))
	area := integrate(width, func(t float64) float64 {
		return Exp(-z*z*t*(alpha+t/2)) / (1 + (alpha+t)*(alpha+t))
	})
	return -z*z*(1+alpha*alpha)/2 + Log(area/math.Pi)
}

// LogVonMisesCDF returns the log probability of [-π, x] under a von Mises distribution centred on 0.
func LogVonMisesCDF(x, kappa float64) float64 {
	if x > 0 {
		return Log1mExp(LogVonMisesCDF(-x, kappa))
	}
	if p, _, ok := vonMisesSeries(x, kappa); ok {
		return Log(p)
	}
	area := vonMisesTail(x, kappa, func(float64) float64 { return 1 })
	return kappa*math.Cos(x) + Log(area) - Log2Pi - LogBesselI(0, kappa)
}

// LogVonMisesCDFSlope returns the derivative of LogVonMisesCDF in kappa.
func LogVonMisesCDFSlope(x, kappa float64) float64 {
	switch {
	case math.Abs(x) == math.Pi:
		return 0
	case x > 0:
		return complementSlope(LogVonMisesCDF(-x, kappa), LogVonMisesCDFSlope(-x, kappa))
	}
	if p, slope, ok := vonMisesSeries(x, kappa); ok {
		return slope / p
	}
	meanCos := vonMisesTail(x, kappa, math.Cos) / vonMisesTail(x, kappa, func(float64) float64 { return 1 })
	return meanCos - BesselIRatio(0, kappa)
}

// vonMisesSeries returns the probability of [-π, x] and its derivative in kappa from the
// Fourier series, with the ratios of Bessel functions found downwards (Hill 1977). It
// reports false where the series is long, or cancels to less than thirteen digits.
func vonMisesSeries(x, kappa float64) (p, slope float64, ok bool) {
	if !(kappa >= 0 && kappa < 500 && x >= -math.Pi) {
		return 0, 0, false
	}
	terms := math.Floor(12 + 9*math.Sqrt(kappa))
	sin, cos := math.Sincos(terms * x)
	stepSin, stepCos := math.Sincos(x)
	var ratio, ratioSlope float64
	for j := terms; j > 0; j-- {
		inverse, sum := 1/(2*j+kappa*ratio), sin/j+p
		ratio, ratioSlope = kappa*inverse, (2*j-kappa*kappa*ratioSlope)*inverse*inverse
		p, slope = ratio*sum, ratioSlope*sum+ratio*slope
		sin, cos = sin*stepCos-cos*stepSin, cos*stepCos+sin*stepSin
	}
	p = 0.5 + (x/2+p)/math.Pi
	return p, slope / math.Pi, p > 2e-3
}

// vonMisesTail integrates weight(t)·exp(kappa·(cos t - cos x)) over [-π, x], for x ≤ 0.
func vonMisesTail(x, kappa float64, weight func(float64) float64) float64 {
	width := math.Acos(math.Max(-1, math.Cos(x)-negligible/kappa)) + x
	return integrate(width, func(s float64) float64 {
		return weight(x-s) * Exp(2*kappa*math.Sin(x-s/2)*math.Sin(s/2))
	})
}
