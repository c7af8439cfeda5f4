package special

import "math"

// Quantile returns the quantile p of ascending values, interpolated as R's
// default (type 7) does. It is NaN for no values or p outside [0, 1].
func Quantile(sorted []float64, p float64) float64 {
	if len(sorted) == 0 || !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	// The conversions forbid fused multiply-adds: the last bit decides on which
	// side of a quantile a draw lies.
	whole, fraction := math.Modf(1 + float64(float64(len(sorted)-1)*p))
	below := sorted[int(whole)-1]
	if fraction == 0 || sorted[int(whole)] == below {
		return below
	}
	return float64((1-fraction)*below) + float64(fraction*sorted[int(whole)])
}
