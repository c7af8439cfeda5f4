// Package special holds scalar special functions on float64.
//
// Every function is total: an argument outside the domain, or NaN, gives NaN
// and never a panic or an endless loop. Probabilities are returned on the log
// scale wherever they can underflow.
package special

import "math"

// Logarithms of constants that normalise densities.
const (
	LogPi      = 1.14472988584940017414342735135305871
	Log2Pi     = 1.83787706640934548356065947281123527
	LogSqrt2Pi = Log2Pi / 2
	EulerGamma = 0.57721566490153286060651209008240243
	epsilon    = 0x1p-53
	maxTerms   = 1_000_000 // a series or continued fraction gives up, with NaN, after this many terms
)

// Log is math.Log, which on amd64 is wrong for subnormal numbers.
func Log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// Log1mExp returns log(1 - exp(x)). It is -Inf at 0 and NaN for x > 0.
//
// Each side of -log 2 takes the form that does not cancel there; see Mächler
// (2012), "Accurately computing log(1 - exp(-|a|))".
func Log1mExp(x float64) float64 {
	if x > -math.Ln2 {
		return Log(-math.Expm1(x))
	}
	return math.Log1p(-math.Exp(x))
}

// Log1pExp returns log(1 + exp(x)) without overflow.
func Log1pExp(x float64) float64 {
	if x > 0 {
		return x + math.Log1p(math.Exp(-x))
	}
	return math.Log1p(math.Exp(x))
}

// InvLogit returns 1 / (1 + exp(-x)).
func InvLogit(x float64) float64 {
	if x < 0 {
		e := math.Exp(x)
		return e / (1 + e)
	}
	return 1 / (1 + math.Exp(-x))
}

// LogSumExp returns log(exp(a) + exp(b)) without overflow.
func LogSumExp(a, b float64) float64 {
	if a == b { // two equal infinities have no difference
		return a + math.Ln2
	}
	return math.Max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}

// IsFinite reports whether x is neither NaN nor infinite.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
