package checks

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

const (
	// RankedDraws is how many near-independent draws the truth is ranked among.
	RankedDraws = 99
	// calibrationLevel is the share of right programs that pass, whatever their
	// number of variables.
	calibrationLevel = 0.99
)

// rankAmong counts the draws under the truth, and a random number of those equal to it.
func rankAmong(draws []float64, truth float64, rng *rand.Rand) int {
	below, equal := 0, 0
	for _, draw := range draws {
		if draw < truth {
			below++
		} else if draw == truth {
			equal++
		}
	}
	return below + rng.IntN(equal+1)
}

// RankBand returns the band in which the ranks of each of so many variables lie,
// all at once, if the program is right.
func RankBand(simulations, variables int) diag.Band {
	return diag.ECDFBand(simulations, (RankedDraws+1)/2, math.Pow(calibrationLevel, 1/float64(variables)))
}

// RankCurve sets one variable's ranks against a [RankBand].
func RankCurve(ranks []int, band diag.Band) Curve {
	shares := lists.Map(ranks, func(rank int) float64 { return float64(rank+1) / (RankedDraws + 1) })
	return ECDFCurve(shares, band)
}

// ReadRanks says how ranks that are not uniform go wrong: in their mean or in
// their spread, whichever is more standard errors off.
func ReadRanks(ranks []int) string {
	shift, spread := 0.0, 0.0
	for _, rank := range ranks {
		u := (float64(rank)+0.5)/(RankedDraws+1) - 0.5
		shift, spread = shift+u*math.Sqrt(12), spread+(u*u-1.0/12)*math.Sqrt(180)
	}
	switch {
	case shift > math.Abs(spread):
		return "the posterior is too low"
	case -shift > math.Abs(spread):
		return "the posterior is too high"
	case spread > 0:
		return "the posterior is too narrow"
	}
	return "the posterior is too wide"
}
