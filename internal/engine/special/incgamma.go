package special

import "math"

// LogGammaP returns the log of the regularised lower incomplete gamma function, for a > 0 and x ≥ 0.
func LogGammaP(a, x float64) float64 { return logGammaTail(a, x, true) }

// LogGammaQ returns log(1 - P(a, x)), with full precision where P is near 1.
func LogGammaQ(a, x float64) float64 { return logGammaTail(a, x, false) }

// LogGammaPSlope returns the derivative of LogGammaP in a.
func LogGammaPSlope(a, x float64) float64 { return logGammaTailSlope(a, x, true) }

// LogGammaQSlope returns the derivative of LogGammaQ in a.
func LogGammaQSlope(a, x float64) float64 { return logGammaTailSlope(a, x, false) }

// gammaLowerIsDirect says which tail is computed; the other is its complement.
func gammaLowerIsDirect(a, x float64) bool { return x < a+1 }

func logGammaTail(a, x float64, lower bool) float64 {
	var direct float64
	switch {
	case !(a > 0 && x >= 0) || math.IsInf(a, 1):
		return math.NaN()
	case x == 0 || math.IsInf(x, 1):
		direct = math.Inf(-1)
	case !gammaLowerIsDirect(a, x):
		fraction, _ := gammaFraction(a, x)
		direct = logGammaKernel(a, x) - Log(fraction)
	case a < 1e-3:
		direct = logGammaPSmallShape(a, x)
	default:
		sum, _ := gammaSeries(a, x)
		direct = logGammaKernel(a, x) + Log(sum/a)
	}
	if lower == (x == 0 || gammaLowerIsDirect(a, x)) {
		return direct
	}
	return Log1mExp(direct)
}

func logGammaTailSlope(a, x float64, lower bool) float64 {
	var slope float64
	switch {
	case !(a > 0 && x >= 0) || math.IsInf(a, 1):
		return math.NaN()
	case x == 0 || math.IsInf(x, 1):
		return 0
	case gammaLowerIsDirect(a, x):
		sum, sumSlope := gammaSeries(a, x)
		slope = Log(x) - Digamma(a+1) + sumSlope/sum
	default:
		fraction, fractionSlope := gammaFraction(a, x)
		slope = Log(x) - Digamma(a) - fractionSlope/fraction
	}
	if lower == gammaLowerIsDirect(a, x) {
		return slope
	}
	return complementSlope(logGammaTail(a, x, !lower), slope)
}

// complementSlope returns the derivative of log(1-p), given log p and its derivative.
func complementSlope(logP, slope float64) float64 { return -slope / math.Expm1(-logP) }

// logGammaKernel returns log(x^a·exp(-x)/Γ(a)), without cancelling terms of size a·log a.
func logGammaKernel(a, x float64) float64 {
	if a < stirlingFrom {
		return a*Log(x) - x - Lgamma(a)
	}
	return -deviance(a, x) + Log(a)/2 - LogSqrt2Pi - stirlingError(a)
}

// deviance returns n·log(n/mean) + mean - n; see Loader (2000), "Fast and
// accurate computation of binomial probabilities".
func deviance(n, mean float64) float64 {
	v := (n - mean) / (n + mean)
	if !(math.Abs(v) < 0.1) {
		return n*(Log(n)-Log(mean)) + mean - n
	}
	series := 0.0
	for k := 17.0; k > 1; k -= 2 {
		series = (series + 1/k) * v * v
	}
	return (n-mean)*v + 2*n*v*series
}

// gammaSeries returns the sum over k ≥ 0 of x^k/((a+1)…(a+k)) and its derivative in a.
func gammaSeries(a, x float64) (sum, slope float64) {
	sum = 1
	term, harmonic := 1.0, 0.0
	for k := 1.0; k < maxTerms; k++ {
		inv := 1 / (a + k)
		term *= x * inv
		harmonic += inv
		sum += term
		slope -= term * harmonic
		if term < sum*epsilon {
			return sum, slope
		}
	}
	return math.NaN(), math.NaN()
}

// logGammaPSmallShape keeps the digits of 1 - P, which is of the order of a (DLMF 8.7.1).
func logGammaPSmallShape(a, x float64) float64 {
	const zeta3, zeta4, zeta5 = 1.2020569031595943, 1.0823232337111382, 1.0369277551433699
	sum, term := 0.0, 1.0
	for k := 1.0; k <= 20; k++ {
		term *= -x / k
		sum += term / (a + k)
	}
	lgamma1p := a * (-EulerGamma + a*(math.Pi*math.Pi/12-a*(zeta3/3-a*(zeta4/4-a*zeta5/5))))
	return a*Log(x) - lgamma1p + Log1p(a*sum)
}

// HugeShape is a second shape at which a beta distribution is a gamma distribution, in units of its inverse.
const HugeShape = 0x1p200

// gammaFraction returns exp(logGammaKernel)/Q and its derivative in a. In this limit the fraction is Legendre's.
func gammaFraction(a, x float64) (value, slope float64) {
	return BetaFraction(HugeShape, a, 1, x/HugeShape, false)
}
