package approx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/climb"
	"github.com/mixwell/mixwell/internal/sampler"
	"github.com/mixwell/mixwell/internal/vec"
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
	const iterations, newtonDim, newtonSteps = 10000, 300, 5
	if c, err = climb.New(sampler.Finite(ctx, density), init); err != nil {
		return c, false, err
	}
	if err := c.Climb(iterations, 1e-12, nil); err != nil || len(init) == 0 || len(init) > newtonDim {
		return c, c.Level(), err
	}
	// L-BFGS can stall in a narrow valley; Newton's method finishes the job.
	for range newtonSteps {
		precision, err := curvature(c)
		if precision == nil {
			return c, c.Level(), err
		}
		step := mat.NewVecDense(len(init), nil)
		// A poor condition number may come from scales alone, and does no harm here.
		if err := precision.SolveVecTo(step, mat.NewVecDense(len(init), c.Grad)); err != nil && !errors.As(err, new(mat.Condition)) {
			return c, false, err
		}
		promise := vec.Dot(c.Grad, step.RawVector().Data)
		converged = promise < 1e-4
		if err := c.Search(step.RawVector().Data, 1); err != nil || promise < 1e-10 {
			return c, converged, err
		}
	}
	return c, converged, nil
}

// curvature factorises minus the Hessian at the climber's point, from central
// differences of the gradient. It returns nil if that is not positive definite.
func curvature(c *climb.Climber) (*mat.Cholesky, error) {
	const share = 1e-3 // of a coordinate's conditional sd, the step to take
	dim := len(c.X)
	rows := make([]float64, dim*dim)
	for i := range dim {
		row := rows[i*dim : (i+1)*dim]
		step := share * min(math.Sqrt(c.Variances[i]), 1+math.Abs(c.X[i]))
		for range 6 {
			step = max(step, 1e-12*math.Abs(c.X[i]))
			var sides [2]climb.Point
			for k, sign := range []float64{-1, 1} {
				x := slices.Clone(c.X)
				x[i] += sign * step
				var err error
				if sides[k], err = c.At(x); err != nil {
					return nil, err
				}
			}
			if math.IsInf(sides[0].LP+sides[1].LP, -1) {
				step /= 100
				continue
			}
			vec.Sub(row, sides[0].Grad, sides[1].Grad)
			vec.Affine(row, row, 1/(sides[1].X[i]-sides[0].X[i]), 0)
			ideal := share * min(1/math.Sqrt(row[i]), 1+math.Abs(c.X[i]))
			if math.IsNaN(ideal) || step < 10*ideal && step > ideal/100 {
				break
			}
			step = ideal
		}
	}
	for i := range dim {
		for j := range i {
			rows[j*dim+i] = (rows[j*dim+i] + rows[i*dim+j]) / 2
		}
	}
	var factor mat.Cholesky
	if !vec.InRange(rows, -math.MaxFloat64, math.MaxFloat64) || !factor.Factorize(mat.NewSymDense(dim, rows)) {
		return nil, nil
	}
	return &factor, nil
}

// Laplace returns n draws from the normal that matches the density's mode and
// its curvature there.
func Laplace(ctx context.Context, density sampler.Density, init []float64, rng *rand.Rand, n int) (Sample, error) {
	if len(init) == 0 || len(init) > MaxLaplaceDim {
		return Sample{}, fmt.Errorf("the Laplace approximation takes from 1 to %d parameters, and the model has %d; use --algorithm pathfinder or nuts", MaxLaplaceDim, len(init))
	}
	c, converged, err := findMode(ctx, density, init)
	if err != nil {
		return Sample{}, err
	}
	precision, err := curvature(c)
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
