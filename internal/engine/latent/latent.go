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

	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/engine/dense"
	"github.com/mixwell/mixwell/internal/engine/vec"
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
	system  dense.LU   // of I + KW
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
	a.system = dense.NewLU(n)
	a.Mode, a.weights = a.point[:n], make([]float64, n)
	at, objective, settled := make([]float64, 1+len(a.point)), math.Inf(-1), false
	for step := range m.Steps + 1 {
		if err := cmp.Or(turns.Yield(ctx), m.Likelihood(a.point, at), a.curve(), a.factor(a.w)); err != nil {
			return nil, err
		}
		determinant, logDeterminant := a.system.Determinant()
		negative := math.Signbit(determinant) // even if it has underflowed
		switch {
		case settled && negative:
			return nil, ErrNotPeak
		case settled:
			a.LogMarginal = objective - logDeterminant/2
			return a, nil
		case step == 0 && floats.Norm(m.Start, 1) == 0: // any other start has no weights, and so no objective
			objective = at[0]
		}
		gradient := at[1 : 1+n]
		target := a.newtonWeights(a.w, gradient)
		settled = a.isNear(times(a.k, target))
		if !settled && (negative || !a.ascends(target, gradient)) {
			w, err := a.concave()
			if err != nil {
				return nil, err
			}
			target = a.newtonWeights(w, gradient)
		}
		var moved bool
		objective, moved = a.climb(target, objective)
		if !moved {
			break
		}
	}
	return nil, cmp.Or(ctx.Err(), ErrNoMode)
}

// ascends reports whether the log posterior rises at first on the way to the weights target.
func (a *Approximation) ascends(target, gradient []float64) bool {
	slope := 0.0
	for i, x := range times(a.k, target) {
		slope += (gradient[i] - a.weights[i]) * (x - a.Mode[i])
	}
	return slope > 0
}

// concave returns W without its negative eigenvalues, and factors the system for
// that. Its Newton step ascends even where the likelihood is not log-concave.
func (a *Approximation) concave() (*mat.Dense, error) {
	axes, err := a.principalAxes(a.w)
	if err != nil {
		return nil, err
	}
	w := mat.NewDense(a.n, a.n, nil)
	for top := 0; top < a.n; top += a.Block {
		root := view(axes, 0, a.Block, top, top+a.Block)
		view(w, top, top+a.Block, top, top+a.Block).Mul(root.T(), root)
	}
	return w, a.factor(w)
}

func (a *Approximation) isNear(other []float64) bool {
	for i, x := range a.Mode {
		if !(math.Abs(x-other[i]) <= a.Tolerance*(a.spread(i)+math.Abs(x))) {
			return false
		}
	}
	return true
}

// spread is roughly the posterior standard deviation of θ[i], and at most 1.
func (a *Approximation) spread(i int) float64 {
	return 1 / math.Sqrt(1+math.Abs(a.w.At(i, i)))
}

func times(m *mat.Dense, x []float64) []float64 {
	y := make([]float64, len(x))
	vec.MatMul(y, m.RawMatrix().Data, x, len(x), len(x), 1)
	return y
}

// solveTransposed returns (I + WK)⁻¹x, for a vector or a matrix. A poor condition number shows as a failure to converge.
func (a *Approximation) solveTransposed(x []float64) []float64 {
	y := slices.Clone(x)
	a.system.SolveTransposed(y)
	return y
}

func (a *Approximation) newtonWeights(w *mat.Dense, gradient []float64) []float64 {
	b := times(w, a.Mode)
	floats.Add(b, gradient)
	return a.solveTransposed(b)
}

// climb moves the weights towards target, halving the step until the log
// posterior is not below objective, and returns its new value.
func (a *Approximation) climb(target []float64, objective float64) (float64, bool) {
	weights, point, at := slices.Clone(target), slices.Clone(a.point), make([]float64, 1+len(a.point))
	for range mostHalvings {
		copy(point, times(a.k, weights))
		err := a.Likelihood(point, at)
		reached := at[0] - floats.Dot(weights, point[:a.n])/2
		if err == nil && reached > objective-1e-12*(1+math.Abs(reached)) {
			copy(a.point, point)
			a.weights = weights
			return reached, true
		}
		floats.Add(weights, a.weights)
		floats.Scale(0.5, weights)
	}
	return objective, false
}

// factor sets the system to I + Kw.
func (a *Approximation) factor(w *mat.Dense) error {
	n := a.n
	for top := 0; top < n; top += a.Block {
		block := vec.Rows(w.RawMatrix().Data, n).From(top, top)
		vec.Product(a.system.From(0, top), 0, 1, vec.Rows(a.k.RawMatrix().Data[top:], n), block, n, a.Block, a.Block)
	}
	for i := range n {
		a.system.Data[i*n+i]++
	}
	if !vec.AllFinite(a.system.Data) {
		return ErrNoMode
	}
	a.system.Factor()
	return nil
}

func view(m *mat.Dense, top, bottom, left, right int) *mat.Dense {
	part, _ := m.Slice(top, bottom, left, right).(*mat.Dense)
	return part
}

// Covariance returns (K⁻¹ + W)⁻¹, that of the approximation.
func (a *Approximation) Covariance() *mat.Dense {
	covariance := mat.DenseCopyOf(a.k)
	a.system.Solve(covariance.RawMatrix().Data)
	return covariance
}
