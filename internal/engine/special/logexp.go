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

// Log1mExp returns log(1 - exp(x)). It is -Inf at 0 and NaN for x > 0.
//
// Each side of -log 2 takes the form that does not cancel there; see Mächler
// (2012), "Accurately computing log(1 - exp(-|a|))".
func Log1mExp(x float64) float64 {
	if x > -math.Ln2 {
		return Log(-math.Expm1(x))
	}
	return Log1p(-Exp(x))
}

// Log1pExp returns log(1 + exp(x)) without overflow.
func Log1pExp(x float64) float64 { return max(x, 0) + Log1p(Exp(-math.Abs(x))) }

// InvLogit returns 1 / (1 + exp(-x)).
func InvLogit(x float64) float64 { return Share(x, 0, Exp(-math.Abs(x))) }

// LogSumExp returns log(exp(a) + exp(b)) without overflow.
func LogSumExp(a, b float64) float64 { return LogSumExpGiven(a, b, Odds(a, b)) }

// Odds returns the smaller of exp(a) and exp(b) over the larger, and 0 for equal
// infinities. It is the one exponential that LogSumExp and its derivatives need.
func Odds(a, b float64) float64 {
	gap := a - b
	if math.IsNaN(gap) && a == b {
		return 0
	}
	return Exp(-math.Abs(gap))
}

// LogSumExpGiven is LogSumExp, given Odds(a, b).
func LogSumExpGiven(a, b, odds float64) float64 { return max(a, b) + Log1p(odds) }

// Share returns exp(a) / (exp(a) + exp(b)), given Odds(a, b).
func Share(a, b, odds float64) float64 {
	top := math.Float64bits(odds) // a choice between integers takes no branch
	if a > b {
		top = 0x3FF << 52
	}
	return math.Float64frombits(top) / (1 + odds)
}

// IsFinite reports whether x is neither NaN nor infinite.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
