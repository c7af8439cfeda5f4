package reparam

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Forms lists those that transform a group.
var Forms = []form{flipped, pooled, separate}

// Random returns coordinates that give every group one form, with arbitrary precisions and pulls.
func (l *Learner) Random(f form, rng *rand.Rand) (*Coordinates, error) {
	c := l.newCoordinates()
	for i := range c.precisions {
		c.precisions[i] = rng.Float64() / longestFull // keeps each matrix positive definite
	}
	for i := range c.typicalPulls {
		c.precisions[i], c.typicalPulls[i] = 1+math.Exp(rng.NormFloat64()), rng.NormFloat64()
	}
	for range l.covariates {
		slopes := make([]float64, len(c.pulls))
		for i := range slopes {
			slopes[i] = rng.NormFloat64()
		}
		c.slopes, c.origin = append(c.slopes, slopes), append(c.origin, rng.NormFloat64())
	}
	forms := slices.Repeat([]byte{byte(f)}, len(l.groups))
	for k, g := range l.groups {
		if g.sparse {
			forms[k] = byte(separate)
		}
	}
	return c, c.compile(forms)
}

// Observations returns the precisions d, those of the pairs last, and the pulls d·e.
func (c *Coordinates) Observations() (precisions, pulls []float64) {
	return c.precisions, c.typicalPulls
}
