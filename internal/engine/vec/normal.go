package vec

import "github.com/mixwell/mixwell/internal/engine/special"

// Phi sets dst to the standard normal distribution function at x. As in any
// formula that squares x, the relative error of a tail grows as x²·1e-16.
func Phi(dst, x []float64) { phi(dst, x[:len(dst)]) }

// LogPhi sets dst to log Phi(x).
func LogPhi(dst, x []float64) { logPhi(dst, x[:len(dst)]) }

// LogPhiSlope sets dst to the derivative of LogPhi at x.
func LogPhiSlope(dst, x []float64) { logPhiSlope(dst, x[:len(dst)]) }

// Log1mExp sets dst to log(1 - exp(x)).
func Log1mExp(dst, x []float64) { log1mExp(dst, x[:len(dst)]) }

func phiGo(dst, x []float64)         { applyGo(dst, x, special.Phi) }
func logPhiGo(dst, x []float64)      { applyGo(dst, x, special.LogPhi) }
func logPhiSlopeGo(dst, x []float64) { applyGo(dst, x, special.LogPhiSlope) }
func log1mExpGo(dst, x []float64)    { applyGo(dst, x, special.Log1mExp) }

func applyGo(dst, x []float64, f func(float64) float64) {
	for i := range dst {
		dst[i] = f(x[i])
	}
}
