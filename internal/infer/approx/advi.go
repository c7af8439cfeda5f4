package approx

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// ADVI returns n draws from the independent normals that maximise the evidence
// lower bound.
//
// The bound is estimated from one fixed set of draws (Giordano, Ingram and
// Broderick 2024), so L-BFGS can maximise it and say whether it has converged;
// there is no learning rate to tune.
func ADVI(ctx context.Context, density sampler.Density, init []float64, rng *rand.Rand, n int) (Sample, error) {
	const iterations = 3000
	dim := len(init)
	bound := &evidenceBound{f: sampler.Finite(ctx, density), dim: dim, noise: fixedNoise(dim, rng), work: make([]float64, 3*dim)}
	// A few cheap steps on the density itself give a far better start.
	rough, err := climb.New(sampler.Finite(ctx, density), init)
	if err == nil {
		err = rough.Climb(20, 0.1, nil)
	}
	if err != nil {
		return Sample{}, err
	}
	start := slices.Concat(rough.X, rough.Variances)
	logScales := start[dim:]
	vec.Log(logScales, logScales)
	vec.Affine(logScales, logScales, 0.5, 0)
	var c *climb.Climber
	for range 10 {
		vec.Affine(logScales, logScales, 1, -1)
		c, err = climb.New(sampler.Finite(ctx, bound), start)
		if !errors.Is(err, climb.ErrStart) {
			break
		}
	}
	if errors.Is(err, climb.ErrStart) {
		err = ErrOutside
	}
	if err == nil {
		copy(c.Variances, rough.Variances)
		err = c.Climb(iterations, 1e-7, nil)
	}
	if err != nil {
		return Sample{}, err
	}
	scales := make([]float64, dim)
	vec.Exp(scales, c.X[dim:])
	q := normal{mean: c.X[:dim], logDet: vec.Sum(c.X[dim:]), colour: func(z []float64) { vec.Mul(z, z, scales) }}
	return q.unweighted(ctx, density, rng, n, c.Stationary())
}

// fixedNoise returns normal draws that, with their negatives, have exactly unit
// variance, and no correlation within each block of coordinates.
func fixedNoise(dim int, rng *rand.Rand) [][]float64 {
	const pairs = 48
	noise := make([][]float64, pairs)
	var block [][]float64
	for range dim {
		if len(block) == pairs {
			block = nil
		}
		column := make([]float64, pairs)
		for k := range column {
			column[k] = rng.NormFloat64()
		}
		for _, earlier := range block {
			vec.AddScaled(column, column, -vec.Dot(column, earlier)/pairs, earlier)
		}
		vec.Affine(column, column, math.Sqrt(pairs/vec.Dot(column, column)), 0)
		block = append(block, column)
		for k, z := range column {
			noise[k] = append(noise[k], z)
		}
	}
	return noise
}

// evidenceBound is a density over the means, then the log scales: the mean of
// log p(mean + scale·z) over the fixed z, plus the entropy Σ log scale.
type evidenceBound struct {
	f     climb.Function
	dim   int
	noise [][]float64
	work  []float64
}

func (e *evidenceBound) Dim() int { return 2 * e.dim }

// Gradient averages g = ∇log p(mean + scale·z) for the means, and g·scale·z for the log scales,
// to which the entropy adds 1. Each z is paired with -z, which cancels the odd terms of the error.
func (e *evidenceBound) Gradient(at, grad []float64) (float64, error) {
	dim := e.dim
	mean, logScales, byMean, byLogScale := at[:dim], at[dim:], grad[:dim], grad[dim:]
	offset, x, slope := e.work[:dim], e.work[dim:2*dim], e.work[2*dim:]
	share, bound := 0.5/float64(len(e.noise)), vec.Sum(logScales)
	vec.Fill(byMean, 0)
	vec.Fill(byLogScale, 1)
	for _, z := range e.noise {
		vec.Exp(offset, logScales)
		vec.Mul(offset, offset, z)
		for _, sign := range []float64{-1, 1} {
			vec.AddScaled(x, mean, sign, offset)
			lp, err := e.f(x, slope)
			if err != nil || math.IsInf(lp, -1) {
				return lp, err
			}
			bound += share * lp
			vec.AddScaled(byMean, byMean, share, slope)
			vec.Mul(slope, slope, offset)
			vec.AddScaled(byLogScale, byLogScale, share*sign, slope)
		}
	}
	return bound, nil
}
