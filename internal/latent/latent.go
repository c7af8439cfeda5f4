// Package latent integrates the latent variables out of a model θ ~ normal(0, K),
// y ~ p(y | θ, η), by Laplace's approximation. See Rasmussen and Williams (2006),
// sections 3.4 and 5.5.1, and Margossian (2023), "General adjoint-differentiated
// Laplace approximation".
//
// The likelihood gives its gradient alone. Its second and third derivatives are
// five-point differences of that, so it may use any function; they are right to
// about eight digits.
package latent

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Model is a latent Gaussian model, with the settings of the search for its mode.
type Model struct {
	// Likelihood takes θ followed by η, and gives log p(y | θ, η) followed by its gradient.
	Likelihood func(in, out []float64) error
	// Block is the order of the diagonal blocks outside which the Hessian in θ is 0.
	Block     int
	Start     []float64 // the first guess at θ
	Tolerance float64   // on the last change in θ, relative to its size and spread
	Steps     int
}

// Approximation is the normal distribution fitted at the mode of p(θ | y, η).
type Approximation struct {
	LogMarginal float64 // approximates log p(y | η)
	Mode        []float64

	Model
	n       int
	k, w    *mat.Dense // the prior covariance, and the likelihood's negative Hessian
	system  mat.LU     // of I + KW
	point   []float64  // θ, then η
	weights []float64  // K⁻¹θ
}

// Errors of Fit.
var (
	ErrNoMode  = errors.New("the search for the mode of the latent variables did not converge")
	ErrNotPeak = errors.New("the posterior of the latent variables is not concave at the point found")
)

const (
	differenceStep = 0.01 // in units over which the likelihood changes shape
	mostHalvings   = 40
)

// Fit finds the mode by Newton's method, for the row-major prior covariance k.
func Fit(ctx context.Context, m Model, k, eta []float64) (*Approximation, error) {
	n := len(m.Start)
	a := &Approximation{Model: m, n: n, k: mat.NewDense(n, n, slices.Clone(k)), w: mat.NewDense(n, n, nil), point: slices.Concat(m.Start, eta)}
	a.Mode = a.point[:n]
	objective, settled := math.Inf(-1), false // the start has no weights yet, so any first step beats it
	for range m.Steps + 1 {
		at := make([]float64, 1+len(a.point))
		if err := cmp.Or(ctx.Err(), m.Likelihood(a.point, at), a.curve()); err != nil {
			return nil, err
		}
		if settled {
			logDeterminant, sign := a.system.LogDet()
			if a.LogMarginal = objective - logDeterminant/2; sign < 0 {
				return nil, ErrNotPeak
			}
			return a, nil
		}
		before := slices.Clone(a.Mode)
		gradient := at[1 : 1+n]
		// Newton's step may descend where the likelihood is not log-concave; the gradient then serves.
		var moved bool
		if objective, moved = a.climb(a.newtonWeights(gradient), objective); !moved {
			if objective, moved = a.climb(gradient, objective); !moved {
				break
			}
		}
		settled = a.isNear(before)
	}
	return nil, ErrNoMode
}

func (a *Approximation) isNear(before []float64) bool {
	for i, x := range a.Mode {
		if !(math.Abs(x-before[i]) <= a.Tolerance*(a.spread(i)+math.Abs(x))) {
			return false
		}
	}
	return true
}

// spread is roughly the posterior standard deviation of θ[i], and at most 1.
func (a *Approximation) spread(i int) float64 {
	return 1 / math.Sqrt(1+math.Abs(a.w.At(i, i)))
}

func times(m mat.Matrix, x []float64) []float64 {
	var y mat.VecDense
	y.MulVec(m, mat.NewVecDense(len(x), x))
	return y.RawVector().Data
}

// solveTransposed returns (I + WK)⁻¹x.
func (a *Approximation) solveTransposed(x []float64) []float64 {
	y := mat.NewVecDense(a.n, nil)
	_ = a.system.SolveVecTo(y, true, mat.NewVecDense(a.n, x)) // a poor condition number shows as a failure to converge
	return y.RawVector().Data
}

func (a *Approximation) newtonWeights(gradient []float64) []float64 {
	b := times(a.w, a.Mode)
	floats.Add(b, gradient)
	return a.solveTransposed(b)
}

// climb moves the weights towards target, halving the step until the log
// posterior is not below objective, and returns its new value.
func (a *Approximation) climb(target []float64, objective float64) (float64, bool) {
	if a.weights == nil {
		a.weights = make([]float64, a.n)
	}
	weights, point, at := slices.Clone(target), slices.Clone(a.point), make([]float64, 1+len(a.point))
	if math.IsInf(objective, -1) && floats.Norm(a.Start, 1) == 0 && a.Likelihood(point, at) == nil {
		objective = at[0]
	}
	for range mostHalvings {
		copy(point, times(a.k, weights))
		err := a.Likelihood(point, at)
		if reached := at[0] - floats.Dot(weights, point[:a.n])/2; err == nil && reached > objective-1e-12*(1+math.Abs(reached)) {
			copy(a.point, point)
			a.weights = weights
			return reached, true
		}
		floats.Add(weights, a.weights)
		floats.Scale(0.5, weights)
	}
	return objective, false
}

// The weights of five-point differences at -2, -1, 0, 1 and 2 steps.
var (
	firstDifference  = []float64{1. / 12, -8. / 12, 0, 8. / 12, -1. / 12}
	secondDifference = []float64{-1. / 12, 16. / 12, -30. / 12, 16. / 12, -1. / 12}
)

// difference adds to sum, times scale, a difference of the likelihood's gradient along step in θ.
func (a *Approximation) difference(sum, weights, step []float64, scale float64) error {
	point, at := slices.Clone(a.point), make([]float64, 1+len(a.point))
	for i, weight := range weights {
		if weight == 0 {
			continue
		}
		floats.AddScaledTo(point[:a.n], a.Mode, float64(i-2), step)
		if err := a.Likelihood(point, at); err != nil {
			return err
		}
		floats.AddScaled(sum, scale*weight, at[1:])
	}
	return nil
}

// curve sets W and factors I + KW. One difference gives a column of every block.
func (a *Approximation) curve() error {
	steps := make([]float64, a.n)
	for i := range steps {
		steps[i] = differenceStep * a.spread(i)
	}
	for column := range a.Block {
		step, change := make([]float64, a.n), make([]float64, len(a.point))
		for i := column; i < a.n; i += a.Block {
			step[i] = steps[i]
		}
		if err := a.difference(change, firstDifference, step, -1); err != nil {
			return err
		}
		for i := range a.n {
			j := i - i%a.Block + column
			a.w.Set(i, j, change[i]/steps[j])
		}
	}
	system := mat.NewDense(a.n, a.n, nil)
	for top := 0; top < a.n; top += a.Block {
		end := top + a.Block
		view(system, 0, a.n, top, end).Mul(a.k.Slice(0, a.n, top, end), a.w.Slice(top, end, top, end))
	}
	for i := range a.n {
		system.Set(i, i, system.At(i, i)+1)
	}
	if sum := mat.Sum(system); sum-sum != 0 {
		return ErrNoMode
	}
	a.system.Factorize(system)
	return nil
}

func view(m *mat.Dense, top, bottom, left, right int) *mat.Dense {
	part, _ := m.Slice(top, bottom, left, right).(*mat.Dense)
	return part
}

// Covariance returns (K⁻¹ + W)⁻¹, that of the approximation.
func (a *Approximation) Covariance() *mat.Dense {
	covariance := mat.NewDense(a.n, a.n, nil)
	_ = a.system.SolveTo(covariance, false, a.k) // as in solveTransposed
	return covariance
}

// Gradient adds the derivatives of LogMarginal, times scale, to those in K and η,
// either of which may be nil. They include the effect of the mode moving.
func (a *Approximation) Gradient(scale float64, inK, inEta []float64) error {
	n, at := a.n, make([]float64, 1+len(a.point))
	if err := a.Likelihood(a.point, at); err != nil {
		return err
	}
	slope, err := a.determinantSlope()
	if err != nil {
		return err
	}
	pull := a.solveTransposed(slope[:n])
	if inK != nil {
		r := mat.NewDense(n, n, nil)
		_ = a.system.SolveTo(r, true, a.w) // as in solveTransposed
		for ij := range inK {
			i, j := ij/n, ij%n
			inK[ij] += scale * ((a.weights[i]/2+pull[i])*a.weights[j] - r.At(i, j)/2)
		}
	}
	if inEta == nil {
		return nil
	}
	step := times(a.k, pull)
	if err := a.difference(slope, firstDifference, step, a.shrink(step)); err != nil {
		return err
	}
	floats.Add(slope, at[1:])
	floats.AddScaled(inEta, scale, slope[n:])
	return nil
}

// shrink scales a direction to the size of a difference's step, and returns by how much it divided.
func (a *Approximation) shrink(direction []float64) float64 {
	size := 0.0
	for i, x := range direction {
		size = max(size, math.Abs(x)/(differenceStep*a.spread(i)))
	}
	if size > 0 {
		floats.Scale(1/size, direction)
	}
	return size
}

// determinantSlope returns the gradient in θ and η of -log|I + KW|/2, which is
// half the second derivative of the likelihood's gradient, summed over the
// principal axes of each block of the covariance.
func (a *Approximation) determinantSlope() ([]float64, error) {
	covariance, axes := a.Covariance(), mat.NewDense(a.Block, a.n, nil)
	for top := 0; top < a.n; top += a.Block {
		block := mat.DenseCopyOf(view(covariance, top, top+a.Block, top, top+a.Block))
		var eigen mat.EigenSym
		if !eigen.Factorize(mat.NewSymDense(a.Block, block.RawMatrix().Data), true) {
			return nil, ErrNotPeak
		}
		eigen.VectorsTo(block)
		for axis, variance := range eigen.Values(nil) {
			for i := range a.Block {
				axes.Set(axis, top+i, block.At(i, axis)*math.Sqrt(max(variance, 0)))
			}
		}
	}
	slope := make([]float64, len(a.point))
	for axis := range a.Block {
		step := axes.RawRowView(axis)
		size := a.shrink(step)
		if err := a.difference(slope, secondDifference, step, size*size/2); err != nil {
			return nil, err
		}
	}
	return slope, nil
}
