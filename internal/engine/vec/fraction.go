package vec

import "github.com/mixwell/mixwell/internal/engine/special"

// Lanes is the most elements that a kernel takes at once.
const Lanes = 8

// WholeLanes rounds n up to a multiple of Lanes. Unlike [Padded], it is the same for all kernel sets.
func WholeLanes(n int) int { return (n + Lanes - 1) / Lanes * Lanes }

// BetaFraction sets value and slope to those of [special.BetaFraction], where inA is 1 or 0, or
// to NaN where that takes very many terms. Their length must be a multiple of Lanes, and
// they must not overlap the inputs.
func BetaFraction(value, slope, a, b, x, y, inA []float64) {
	n := WholeLanes(len(value))
	betaFraction(value[:n:len(value)], slope[:n], a[:n], b[:n], x[:n], y[:n], inA[:n])
}

func betaFractionGo(value, slope, a, b, x, y, inA []float64) {
	for i := range value {
		value[i], slope[i] = special.BetaFraction(a[i], b[i], x[i], y[i], inA[i] == 1)
	}
}
