package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// millsTail is where the asymptotic series of the Mills ratio reaches full precision.
const millsTail = -20

// Phi returns the standard normal distribution function.
func Phi(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

// LogPhi returns log Phi(x), with full relative precision in both tails.
func LogPhi(x float64) float64 {
	switch {
	case x > 0:
		return Log1p(-Phi(-x))
	case x > millsTail:
		return Log(Phi(x))
	}
	return -x/2*x - LogSqrt2Pi - Log(-x) + Log(millsSeries(x))
}

// LogPhiSlope returns the derivative of LogPhi, the inverse Mills ratio.
func LogPhiSlope(x float64) float64 {
	if x > millsTail {
		return Exp(-x*x/2-LogSqrt2Pi) / Phi(x)
	}
	return -x / millsSeries(x)
}

// millsSeries returns |x|·Phi(x)/φ(x) for x ≤ millsTail (Abramowitz and Stegun 26.2.12).
func millsSeries(x float64) float64 {
	r, sum := 1/(x*x), 1.0
	for k := 21.0; k > 0; k -= 2 {
		sum = 1 - k*r*sum
	}
	return sum
}

// InvPhi returns the standard normal quantile of p. It is NaN outside [0, 1].
func InvPhi(p float64) float64 {
	if !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	return mathext.NormalQuantile(p)
}

// InvLogPhi returns the standard normal quantile of exp(logP), for any logP ≤ 0.
func InvLogPhi(logP float64) float64 {
	switch {
	case logP > -math.Ln2:
		return -InvPhi(-math.Expm1(logP))
	case !(logP < -700) || math.IsInf(logP, -1):
		return InvPhi(Exp(logP))
	}
	x := -math.Sqrt2 * math.Sqrt(-logP)
	if logP < -1e18 { // the remaining terms of LogPhi are below rounding
		return x
	}
	for range 4 {
		x -= (LogPhi(x) - logP) / LogPhiSlope(x)
	}
	return x
}
