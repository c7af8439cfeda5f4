package reparam

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Random returns coordinates that transform every group, with arbitrary precisions and pulls.
func (l *Learner) Random(rng *rand.Rand) (*Coordinates, error) {
	c := l.newCoordinates()
	for i := range c.precisions {
		c.precisions[i], c.typicalPulls[i] = math.Exp(rng.NormFloat64()), rng.NormFloat64()
	}
	for range l.covariates {
		slopes := make([]float64, len(c.pulls))
		for i := range slopes {
			slopes[i] = rng.NormFloat64()
		}
		c.slopes, c.origin = append(c.slopes, slopes), append(c.origin, rng.NormFloat64())
	}
	return c, c.compile(slices.Repeat([]byte{1}, len(l.groups)))
}

// Observations returns the d and e of each element.
func (c *Coordinates) Observations() (precisions, values []float64) {
	for i, d := range c.precisions {
		values = append(values, c.typicalPulls[i]/d)
	}
	return c.precisions, values
}
