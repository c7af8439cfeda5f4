// Package approx finds the mode of a log density, and normal approximations to
// it on unconstrained space: Laplace's, Pathfinder's and a variational one.
package approx

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/psis"
	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// Draw is one point from an approximation.
type Draw struct {
	Position   []float64
	LogP, LogQ float64 // the target's log density, and the approximation's
}

// Sample holds draws from an approximation, and how far to trust them.
type Sample struct {
	Draws []Draw
	// ParetoK is the tail shape of the ratios p/q. Above 0.7 the
	// approximation misses parts of the posterior that matter.
	ParetoK float64
	// Converged reports whether the optimisation behind the approximation did.
	Converged bool
}

// normal is the distribution of mean + L·z for standard normal z.
type normal struct {
	mean   []float64
	logDet float64           // of L
	colour func(z []float64) // multiplies by L in place
}

// draw fills x with a draw and evaluates the density there.
func (q *normal) draw(ctx context.Context, density sampler.Density, rng *rand.Rand, x, grad []float64) (Draw, error) {
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	logQ := -vec.Dot(x, x)/2 - q.logDet - float64(len(x))*special.LogSqrt2Pi
	q.colour(x)
	vec.Add(x, x, q.mean)
	logP, err := sampler.Finite(ctx, density)(x, grad)
	return Draw{x, logP, logQ}, err
}

// sample returns n draws. Those that the density rejects are drawn again, since
// no values can be reported for them.
func (q *normal) sample(ctx context.Context, density sampler.Density, rng *rand.Rand, n int) ([]Draw, error) {
	const triesPerDraw = 20
	draws, grad := make([]Draw, 0, n), make([]float64, len(q.mean))
	for tries := 0; len(draws) < n; tries++ {
		if tries > triesPerDraw*(len(draws)+10) {
			return nil, ErrOutside
		}
		d, err := q.draw(ctx, density, rng, make([]float64, len(grad)), grad)
		if err != nil {
			return nil, err
		}
		if !math.IsInf(d.LogP, -1) {
			draws = append(draws, d)
		}
	}
	return draws, nil
}

// ErrOutside says that an approximation lies mostly where the density does not exist.
var ErrOutside = errors.New("the model rejects nearly all draws from the approximation; declare the parameters' bounds, or use --algorithm nuts")

// weigh returns the draws' smoothed importance weights and their Pareto k.
func weigh(draws []Draw) (weights []float64, k float64) {
	ratios, order := make([]float64, len(draws)), make([]uint32, len(draws))
	for i, d := range draws {
		ratios[i], order[i] = d.LogP-d.LogQ, uint32(i)
	}
	// An exact approximation leaves only rounding, whose tail means nothing.
	if len(ratios) > 1 && vec.InRange(ratios, ratios[0]-1e-4, ratios[0]+1e-4) {
		vec.Fill(ratios, 1/float64(len(ratios)))
		return ratios, 0
	}
	slices.SortStableFunc(order, func(i, j uint32) int { return cmp.Compare(ratios[i], ratios[j]) })
	var smoother psis.Smoother
	k = smoother.Fit(ratios, slices.Sorted(slices.Values(ratios)), order, 1)
	return smoother.Normalize(), k
}

// unweighted returns n draws from q as they come.
func (q *normal) unweighted(ctx context.Context, density sampler.Density, rng *rand.Rand, n int, converged bool) (Sample, error) {
	draws, err := q.sample(ctx, density, rng, n)
	if err != nil {
		return Sample{}, err
	}
	_, k := weigh(draws)
	return Sample{draws, k, converged}, nil
}
