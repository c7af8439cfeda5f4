package approx

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// Path returns n draws from the best normal approximation met while climbing
// the density from init (Zhang, Carpenter, Gelman and Vehtari 2022). Pool joins
// the draws of several paths.
func Path(ctx context.Context, density sampler.Density, init []float64, rng *rand.Rand, n int) ([]Draw, error) {
	q, err := bestOnPath(ctx, density, init, rng)
	if err != nil {
		return nil, err
	}
	return q.sample(ctx, density, rng, n)
}

// Pool draws n times from the paths' draws, by their smoothed importance weights.
// Weights that would leave only a handful of distinct draws are flattened first.
func Pool(paths [][]Draw, rng *rand.Rand, n int) Sample {
	all := slices.Concat(paths...)
	weights, k := weigh(all)
	const leastShare = 0.02 // of the draws, as an effective sample size
	for vec.Dot(weights, weights)*leastShare*float64(len(all)) > 1 {
		vec.Affine(weights, weights, 1, 1e-300)
		vec.Sqrt(weights, weights)
		vec.Affine(weights, weights, 1/vec.Sum(weights), 0)
	}
	s := Sample{Draws: make([]Draw, n), ParetoK: k, Converged: true}
	// Systematic resampling repeats draws as little as the weights allow.
	next, reached, offset := 0, 0.0, 1-rng.Float64()
	for i := range s.Draws {
		for ; next < len(all) && reached < (float64(i)+offset)/float64(n); next++ {
			reached += weights[next]
		}
		s.Draws[i] = all[next-1]
	}
	rng.Shuffle(n, func(i, j int) { s.Draws[i], s.Draws[j] = s.Draws[j], s.Draws[i] })
	return s
}

// bestOnPath returns the approximation with the highest evidence lower bound.
func bestOnPath(ctx context.Context, density sampler.Density, init []float64, rng *rand.Rand) (*normal, error) {
	const iterations, memory, boundDraws = 1000, 20, 25
	c, err := climb.New(sampler.Finite(ctx, density), init)
	if err != nil {
		return nil, err
	}
	var best *normal
	var history []climb.Secant
	highest, seed := math.Inf(-1), rng.Uint64()
	x, grad := make([]float64, len(init)), make([]float64, len(init))
	consider := func() error {
		q := bfgsNormal(c.Point, c.Variances, history)
		// The same draws for every candidate keep luck out of the comparison.
		common := rand.New(rand.NewPCG(seed, 0))
		bound, inside := 0.0, 0.0
		for i := 0.0; i < boundDraws && i-inside <= boundDraws/2; i++ {
			d, err := q.draw(ctx, density, common, x, grad)
			if err != nil {
				return err
			}
			if !math.IsInf(d.LogP, -1) {
				bound, inside = bound+d.LogP-d.LogQ, inside+1
			}
		}
		// This is the bound of q cut down to where the density exists.
		bound = bound/inside + math.Log(inside/boundDraws)
		if inside > boundDraws/2 && bound > highest {
			best, highest = q, bound
		}
		return nil
	}
	err = c.Climb(iterations, 1e-6, func(pair climb.Secant) error {
		history = append(history[max(0, len(history)+1-memory):], pair)
		return consider()
	})
	if err == nil && best == nil {
		err = consider() // the start may have been the mode
	}
	if err == nil && best == nil {
		err = ErrOutside
	}
	return best, err
}

// bfgsNormal returns the normal whose covariance is the BFGS inverse Hessian
// built on the diagonal variances, and whose mean is a Newton step from p.
//
// Each update multiplies the covariance's factor by I - s·uᵀ (Brodlie, Gourlay
// and Greenstadt 1973), which needs no matrix decomposition.
func bfgsNormal(p climb.Point, variances []float64, history []climb.Secant) *normal {
	type factor struct {
		s, u    []float64
		inverse float64 // 1 over its determinant
	}
	var factors []factor
	scales := make([]float64, len(variances))
	vec.Sqrt(scales, variances)
	q := &normal{mean: slices.Clone(p.Grad), logDet: vec.SumLog(scales)}
	for _, pair := range history {
		// u starts as the precision so far, times s.
		u := slices.Clone(pair.S)
		for _, f := range slices.Backward(factors) {
			vec.AddScaled(u, u, f.inverse*vec.Dot(f.u, u), f.s)
		}
		vec.Div(u, u, variances)
		for _, f := range factors {
			vec.AddScaled(u, u, f.inverse*vec.Dot(f.s, u), f.u)
		}
		sy := vec.Dot(pair.S, pair.Y)
		det := math.Sqrt(vec.Dot(pair.S, u) / sy)
		if det > 1e-8 && det < 1e8 {
			vec.AddScaled(u, pair.Y, -1/det, u)
			vec.Affine(u, u, 1/sy, 0)
			factors = append(factors, factor{pair.S, u, 1 / det})
			q.logDet += math.Log(det)
		}
	}
	q.colour = func(z []float64) {
		vec.Mul(z, z, scales)
		for _, f := range factors {
			vec.AddScaled(z, z, -vec.Dot(f.u, z), f.s)
		}
	}
	for _, f := range slices.Backward(factors) {
		vec.AddScaled(q.mean, q.mean, -vec.Dot(f.s, q.mean), f.u)
	}
	vec.Mul(q.mean, q.mean, scales)
	q.colour(q.mean)
	vec.Add(q.mean, q.mean, p.X)
	return q
}
