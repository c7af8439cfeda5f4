package approx

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/infer/climb"
	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// MaxLaplaceDim is the most parameters for which Laplace forms a Hessian.
const MaxLaplaceDim = 5000

// Mode is where an optimisation ended.
type Mode struct {
	Position   []float64
	LogDensity float64
	Iterations int
	// Converged is false if the gradient has not vanished: the density may be
	// unbounded, as in a funnel, or have a kink or an edge at its maximum.
	Converged bool
}

// Optimize maximises the density from init, where it must be finite.
func Optimize(ctx context.Context, density sampler.Density, init []float64) (Mode, error) {
	c, converged, err := findMode(ctx, density, init)
	return Mode{c.X, c.LP, c.Iterations, converged}, err
}

func findMode(ctx context.Context, density sampler.Density, init []float64) (c *climb.Climber, converged bool, err error) {
	const (
		iterations  = 10000
		newtonDim   = 300 // beyond it, a Hessian costs more than the climb
		newtonSteps = 5
	)
	c, err = climb.New(sampler.Finite(ctx, density), init)
	if err != nil {
		return c, false, err
	}
	err = c.Climb(iterations, 1e-12, nil)
	if err != nil || len(init) == 0 || len(init) > newtonDim {
		return c, c.Stationary(), err
	}
	// L-BFGS can stall in a narrow valley; Newton's method finishes the job.
	for range newtonSteps {
		precision, err := c.Curvature()
		if precision == nil {
			return c, c.Stationary(), err
		}
		step, decrement := c.Newton(precision)
		converged = decrement < 1e-4
		err = c.Search(step, 1)
		if err != nil || decrement < 1e-10 {
			return c, converged, err
		}
	}
	return c, converged, nil
}

// Laplace returns n draws from the normal that matches the density's mode and
// its curvature there: mode + U⁻¹z, where UᵀU is minus the Hessian.
func Laplace(ctx context.Context, density sampler.Density, init []float64, rng *rand.Rand, n int) (Sample, error) {
	if len(init) == 0 || len(init) > MaxLaplaceDim {
		return Sample{}, fmt.Errorf("the Laplace approximation takes from 1 to %d parameters, and the model has %d; use --algorithm pathfinder or nuts", MaxLaplaceDim, len(init))
	}
	c, converged, err := findMode(ctx, density, init)
	if err != nil {
		return Sample{}, err
	}
	precision, err := c.Curvature()
	if err != nil {
		return Sample{}, err
	}
	if precision == nil {
		return Sample{}, errors.New("the Laplace approximation needs a peak, but the density does not curve down in every direction where the optimiser stopped; " +
			"a parameter may be unidentified or a scale may collapse to 0, so add priors or use --algorithm nuts")
	}
	var upper mat.TriDense
	precision.UTo(&upper)
	q := normal{mean: c.X, logDet: -precision.LogDet() / 2, colour: func(z []float64) {
		blas64.Trsv(blas.NoTrans, upper.RawTriangular(), blas64.Vector{N: len(z), Inc: 1, Data: z})
	}}
	return q.unweighted(ctx, density, rng, n, converged)
}
