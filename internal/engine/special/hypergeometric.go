package special

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Hypergeometric sums the generalised hypergeometric series with the given
// upper and lower parameters at z, up to the term of power last, which may be
// +Inf. The result is sum·exp(logScale), or NaN if the series does not converge
// or its terms cancel to rounding error.
//
// Unless slopes is nil it receives the derivatives of sum, on the same scale:
// in each upper parameter, in each lower parameter, then in z. A long
// series calls stopped now and then, and gives NaN if that says so.
func Hypergeometric(upper, lower []float64, z, last float64, slopes []float64, stopped func() bool) (sum, logScale float64) {
	const large = 0x1p500
	clear(slopes)
	termSlopes := make([]float64, len(slopes))
	// times multiplies the term by a factor that has the given derivative in argument i.
	term := 1.0
	times := func(factor float64, i int, slope float64) {
		if slopes != nil {
			floats.Scale(factor, termSlopes)
			termSlopes[i] += term * slope
		}
		term *= factor
	}
	sum = 1
	largest := 1.0
	for k := 0.0; k < last; k++ {
		before := math.Abs(term)
		for i, a := range upper {
			times(a+k, i, 1)
		}
		for i, b := range lower {
			inv := 1 / (b + k)
			times(inv, len(upper)+i, -inv*inv)
		}
		times(z/(k+1), len(slopes)-1, 1/(k+1))
		sum, largest = sum+term, max(largest, math.Abs(term))
		floats.Add(slopes, termSlopes)
		size := math.Abs(term) + floats.Norm(termSlopes, 1)
		switch {
		case math.IsNaN(sum) || math.IsInf(sum, 0) || k > 10*maxTerms || int(k+1)%4096 == 0 && stopped():
			return math.NaN(), 0
		case size == 0, math.IsInf(last, 1) && math.Abs(term) <= before && size*(k+1) < epsilon*math.Abs(sum):
			if largest > 1e10*max(math.Abs(sum), 1e-3) { // the floor lets a true zero pass
				return math.NaN(), 0
			}
			return sum, logScale
		case math.Abs(sum) > large:
			sum, term, largest, logScale = sum/large, term/large, largest/large, logScale+Log(large)
			floats.Scale(1/large, slopes)
			floats.Scale(1/large, termSlopes)
		}
	}
	return sum, logScale
}
