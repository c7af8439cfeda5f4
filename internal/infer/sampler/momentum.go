package sampler

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// FewestMirrored is the least dimension in which [Mirroring] is used. In fewer an orbit can be periodic, and undo it.
const FewestMirrored = 5

// drawMomentum fills p with a standard normal vector and returns its kinetic energy.
//
// The direction is fresh, but the length usually mirrors the previous kinetic
// energy, unless that is 0. The total energy changes only here, and mirroring
// doubles the variance of the change, which is what limits the mixing of group
// scales and of tails.
func drawMomentum(p []float64, previous float64, rng *rand.Rand) float64 {
	const freshEvery = 16 // so that no energy can be kept for long
	for i := range p {
		p[i] = rng.NormFloat64()
	}
	fresh := vec.Dot(p, p) / 2
	if previous <= 0 || len(p) < FewestMirrored || fresh == 0 || rng.Uint64()%freshEvery == 0 {
		return fresh
	}
	kinetic := mirrorKinetic(previous, len(p), rng)
	vec.Affine(p, p, math.Sqrt(kinetic/fresh), 0)
	return kinetic
}

// mirrorKinetic returns a kinetic energy about as far on one side of its
// distribution as the given one is on the other. Both are Gamma(dim/2).
//
// The cube root of a gamma variable is nearly normal (Wilson and Hilferty 1931).
// It is reflected in its mode, and a Metropolis test makes that exact: the root r
// has the log density (3·dim/2 - 1)·log r - r³.
func mirrorKinetic(kinetic float64, dim int, rng *rand.Rand) float64 {
	peak := float64(dim)/2 - 1.0/3
	from := math.Cbrt(kinetic)
	to := 2*math.Cbrt(peak) - from
	mirrored := to * to * to
	if to > 0 && 3*peak*math.Log(to/from)+kinetic-mirrored > -rng.ExpFloat64() {
		return mirrored
	}
	return kinetic
}
